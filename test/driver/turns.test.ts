import fc from "fast-check";
import { expect, test } from "vitest";
import { slicesOf } from "../../src/driver/turns.js";

const TURNS = { first: 1, count: 100, sliceSeconds: 0.001, totalSeconds: 0.1, seed: "1" };

/** Runs whole iterations of each length until a slice is over, as a client does. */
function take(iterationSeconds: number[], turns = TURNS) {
  const takers = iterationSeconds.map((iteration, id) => ({ id, iteration, clock: 0 }));
  const order = [];
  let widestGap = 0;
  for (const [taker, seconds] of slicesOf(turns, takers, ({ clock }) => clock)) {
    taker.clock += Math.ceil(seconds / taker.iteration) * taker.iteration;
    order.push(taker.id);
    const clocks = takers.map(({ clock }) => clock);
    widestGap = Math.max(widestGap, Math.max(...clocks) - Math.min(...clocks));
  }
  return { clocks: takers.map(({ clock }) => clock), order, widestGap };
}

test("every variant gets its whole time, and none gets far ahead", () => {
  const iteration = fc.double({ min: 1e-5, max: 0.03, noNaN: true });
  fc.assert(
    fc.property(fc.array(iteration, { minLength: 2, maxLength: 5 }), fc.string(), (iterations, seed) => {
      const { clocks, widestGap } = take(iterations, { ...TURNS, seed });
      for (const [id, clock] of clocks.entries()) {
        expect(clock).toBeGreaterThanOrEqual(0.1 - 1e-12);
        expect(clock).toBeLessThanOrEqual(0.1 + iterations[id] + 1e-12);
      }
      expect(widestGap).toBeLessThanOrEqual(Math.max(...iterations) + 0.00125 + 1e-12);
    }),
    { seed: 1 },
  );
});

test("each goes first about as often, in an order that follows the seed", () => {
  const turns = { ...TURNS, count: 3000, totalSeconds: 3 };
  const { order } = take([1e-6, 1e-6, 1e-6], turns);
  for (const id of [0, 1, 2]) {
    const firsts = order.filter((taker, position) => position % 3 === 0 && taker === id).length;
    expect(Math.abs(firsts - 1000)).toBeLessThan(100);
  }
  expect(take([1e-6, 1e-6, 1e-6], turns).order).toEqual(order);
  expect(take([1e-6, 1e-6, 1e-6], { ...turns, seed: "2" }).order).not.toEqual(order);
});

test("one that has dropped out gets no slice", () => {
  const slices = slicesOf({ ...TURNS, count: 1 }, ["out", "in"], (name) => (name === "out" ? null : 0));
  expect([...slices]).toEqual([["in", 0.001]]);
});
