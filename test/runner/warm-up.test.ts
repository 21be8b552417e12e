import { afterEach, expect, test, vi } from "vitest";
import { warmUp } from "../../src/runner/measuring/warm-up.js";
import { statement, stepOf, stream } from "../support/load.js";

afterEach(() => vi.restoreAllMocks());

/** The servers' turns, by name. Each takes a quarter longer than it was asked to. */
async function turnsOf(clients: number, names: string[], failing = "") {
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => now);
  const step = {
    ...stepOf(Array(clients).fill([stream([statement(["SELECT"])])]), 1),
    warmupSeconds: 0.0045,
  };
  const turns = [];
  const trials = names.map((name) => ({
    step,
    attempt: (work) => work().catch(() => {}),
    load: {
      iterations: [100],
      async warm(seconds) {
        turns.push(name);
        now += 1250 * seconds;
        if (name === failing) throw new Error("gone");
        return false;
      },
    },
  }));
  await warmUp(trials);
  return turns.join("");
}

test("lone clients warm up in turns, so that no server has had the CPU to itself", async () => {
  expect(await turnsOf(1, ["a", "b"])).toBe("abababab");
});

test("several clients, and a server without a rival, warm up in one piece", async () => {
  expect([await turnsOf(4, ["a", "b"]), await turnsOf(1, ["a"])]).toEqual(["ab", "a"]);
});

test("a server that fails gets no more turns", async () => {
  expect(await turnsOf(1, ["a", "b"], "a")).toBe("abbbb");
});
