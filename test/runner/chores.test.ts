import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Chores } from "../../src/runner/measuring/chores.js";

test("a chore's error is kept until all have ended, and is thrown once", async () => {
  const chores = new Chores();
  let ended = false;
  chores.add(Promise.reject(new Error("disk full")));
  await sleep(1);
  chores.add(sleep(5).then(() => (ended = true)));
  await expect(chores.finish()).rejects.toThrow("disk full");
  expect(ended).toBe(true);
  await expect(chores.finish()).resolves.toBeUndefined();
});
