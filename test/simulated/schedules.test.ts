// Taking turns must give each server the rate that it would have alone, and keep its troubles from its rival.
import { describe, expect, test, vi } from "vitest";
import { Random } from "../../src/driver/random.js";
import { about, measure, type Setting } from "./support/measure.js";
import { type Behaviour, compute, fail, locked, sleep } from "./support/server.js";

vi.mock("../../src/driver/clock.js", () => import("./support/time.js"));

const computing = (ms: number) => () => [compute(ms)];
const sleeping = (ms: number) => () => [sleep(ms)];

/** What pauses may give away: a slice is 50 times as long. */
const GIFT = 0.02;

/** Under it, the other of two servers goes first. */
const OTHER_ORDER = [..."23456789"].find(
  (seed) => new Random(seed).shuffled([0, 1])[0] !== new Random("1").shuffled([0, 1])[0],
);

describe("one connection", () => {
  test.each(["1", OTHER_ORDER])(
    "does not pay for a cold start, whoever goes first (seed %s)",
    async (seed) => {
      // The first iterations after the warm-up are slow, and more so for the server that meets them first.
      let coldLeft = 4;
      const warmedAt = 5;
      const cold: Behaviour = ({ count }) => [compute(count >= warmedAt && coldLeft-- > 0 ? 0.4 : 0.1)];
      const results = await measure([cold, cold], { seconds: 0.02, seed, warmIterations: warmedAt });
      expect(coldLeft).toBeLessThan(0);
      expect(results).toMatchObject(Array(2).fill({ rate: about(10_000), seconds: about(0.02, 0.01) }));
    },
  );

  test("takes no unmeasured turns if any variant's iterations are slow", async () => {
    const setting = { seconds: 0.09, warmIterations: 1 };
    for (const { ops, iterations } of await measure([computing(50), computing(0.1)], setting))
      expect(iterations).toEqual([ops + 1]);
  });

  test.each([false, true])(
    "sees a small difference exactly, in slices of 1 ms (attached: %s)",
    async (attached) => {
      const results = await measure([computing(0.1), computing(0.103)], { seconds: 0.2, attached });
      expect(results).toMatchObject([
        { rate: about(1000 / 0.1), seconds: about(0.2), ms: { max: about(0.1) } },
        { rate: about(1000 / 0.103), seconds: about(0.2), ms: { max: about(0.103) } },
      ]);
      for (const { slices } of results) expect(slices).toEqual(about(200, 0.1));
    },
  );

  test("finishes an iteration that outlasts its slice, and the rival gets as much time", async () => {
    expect(await measure([sleeping(70), computing(0.5)])).toMatchObject([
      { ops: 15, rate: about(1000 / 70), ms: { min: about(70), max: about(70) } },
      { rate: about(2000), seconds: about(1) },
    ]);
  });
});

describe.each<[string, Setting]>([
  ["polled", {}],
  ["polled, in the other order", { seed: OTHER_ORDER }],
  ["on the event loop", { poll: false }],
  ["on two threads", { threads: 2 }],
])("several connections, %s", (_, loop) => {
  test("that compute are paused in mid-statement, and the pauses are no part of their latency", async () => {
    const results = await measure([computing(1), computing(200)], { ...loop, clients: 6 });
    // Six clients share two CPUs.
    expect(results).toMatchObject([
      { rate: about(2000), ms: { min: about(3), max: about(3) } },
      { rate: about(10), ms: { min: about(600), max: about(600) } },
    ]);
    for (const { slices, series, ops } of results) {
      expect(slices).toBeGreaterThan(25);
      const share = expect.toBeOneOf([Math.floor(ops / 6), Math.ceil(ops / 6)]);
      expect(series.map(({ counts }) => counts)).toEqual(Array(6).fill([share]));
    }
  });

  test("that sleep long get their time in one piece, and a long tail weighs what it lasts", async () => {
    const tailed: Behaviour = ({ client, count }) => [sleep((client + count) % 16 === 0 ? 300 : 12)];
    // The means are 60 and 30 ms.
    expect(await measure([sleeping(60), tailed], { ...loop, clients: 16, seconds: 0.96 })).toMatchObject([
      { slices: 1, rate: about(16_000 / 60), ms: { min: about(60), max: about(60) } },
      { slices: 1, rate: about(16_000 / 30, GIFT), ms: { min: about(12), max: about(300) } },
    ]);
  });

  // Looks at every 10 ms would find these sleeps just begun, and give away up to 10%.
  test.each([
    [0.7, 3],
    [3.3, 6],
  ])("that sleep for %d and %d ms take turns, and gain little by the pauses", async (...sleeps) => {
    const results = await measure(sleeps.map(sleeping), { ...loop, clients: 2 });
    // The gift is right on average. Each of these few pauses gives away between none and twice that.
    expect(results).toMatchObject(sleeps.map((ms) => ({ rate: about(2000 / ms, 1.5 * GIFT) })));
    for (const { slices } of results) expect(slices).toBeGreaterThan(3);
  });

  test("that queue for a lock keep their order", async () => {
    const results = await measure([() => locked(compute(0.5)), () => locked(sleep(0.8))], {
      ...loop,
      clients: 8,
    });
    expect(results).toMatchObject([
      { rate: about(2000), ms: { min: about(8 * 0.5), max: about(8 * 0.5) } },
      { rate: about(1250, GIFT), ms: { mean: about(8 * 0.8, GIFT), max: about(8 * 0.8) } },
    ]);
  });

  test("have a rate that is not rounded to the few iterations that fit the test's time", async () => {
    expect(
      await measure([sleeping(260), sleeping(320)], { ...loop, clients: 3, seconds: 0.1 }),
    ).toMatchObject([{ rate: about(3000 / 260) }, { rate: about(3000 / 320) }]);
  });

  test("feel a stall of their server in full, although pauses are due all through it", async () => {
    const stalling: Behaviour = ({ client, count }) =>
      locked(client === 0 && count === 50 ? sleep(500) : compute(1));
    const [steady, stalled] = await measure([() => locked(compute(1)), stalling], { ...loop, clients: 3 });
    expect([steady.rate, stalled.rate]).toEqual([about(1000), about(500, 0.01)]);
    expect(stalled.series.map(({ maxUs }) => maxUs[0])).toEqual(Array(3).fill(about(502_000)));
  });

  test("finish their iterations before a pause if their server cannot be stopped", async () => {
    const results = await measure([computing(1), computing(2)], { ...loop, clients: 4, attached: true });
    expect(results).toMatchObject([{ rate: about(2000, GIFT) }, { rate: about(1000, GIFT) }]);
    for (const { slices } of results) expect(slices).toBeGreaterThan(1);
  });
});

test.each([1, 4])(
  "with %i clients, a server pays for its background work, and its rival does not",
  async (clients) => {
    const results = await measure([computing(0.25), computing(0.25)], { clients, cpus: 1, restless: 1 });
    expect(results).toMatchObject([
      { rate: about(4000, GIFT) },
      { rate: about((4000 * clients) / (clients + 1)) },
    ]);
  },
);

test.each(Array.from({ length: 12 }, (_, seed) => seed))(
  "random mix %i of computing, sleeping and queueing has the rate that it has alone",
  async (seed) => {
    const random = new Random(`mix ${seed}`);
    const clients = 2 + random.below(7);
    const mixes = [0, 1].map((): Behaviour => {
      const [computeMs, sleepMs, lockMs] = [1, 2, 3].map(() => 0.1 * 50 ** random.fraction());
      // Statements vary, but alike in both measurements.
      return ({ client, count }) => {
        const size = 0.5 + (((client + 1) * (count + 1) * Math.SQRT2) % 1);
        return [compute(computeMs * size), sleep(sleepMs * size), ...locked(sleep(lockMs * size))];
      };
    });
    // Long enough that it does not matter how the clients happen to fall into step.
    const setting = { clients, seconds: 3 };
    const inTurns = await measure(mixes, setting);
    for (const [index, mix] of mixes.entries()) {
      const [alone] = await measure([mix], setting);
      expect(inTurns[index].rate).toEqual(about(alone.rate, GIFT));
    }
  },
);

describe.each([1, 3])("trouble with %i clients", (clients) => {
  const unharmed = (seconds: number) => ({
    seconds: about(seconds, 0.01),
    rate: about(clients * 200, GIFT),
    hung: false,
  });

  test("an error amid the slices fails one variant, and the other gets its whole time", async () => {
    const failing: Behaviour = ({ count }) => [count === 80 ? fail("22012") : compute(5)];
    const results = await measure([computing(5), failing], { clients, cpus: 4 });
    expect(results).toMatchObject([unharmed(1), { failure: "22012" }]);
  });

  test.each([
    ["cancels an overdue statement is not taken for hung while its rival runs on", false],
    ["ignores the cancellation is taken for hung", true],
  ])("a server that %s", async (_, ignoresCancel) => {
    const setting = { clients, cpus: 4, seconds: 10, timeoutSeconds: 1, ignoresCancel };
    const results = await measure([computing(5), sleeping(60_000)], setting);
    expect(results).toMatchObject([unharmed(10), { failure: "timeout", hung: ignoresCancel }]);
  });

  test("a rival's long slice runs down no deadline", async () => {
    const results = await measure([computing(5), sleeping(400)], {
      clients,
      cpus: 4,
      seconds: 3,
      timeoutSeconds: 1,
    });
    expect(results).toMatchObject([unharmed(3), { rate: about(clients * 2.5) }]);
  });
});
