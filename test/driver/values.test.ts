import fc from "fast-check";
import jStat from "jstat";
import { expect, test } from "vitest";
import { Random, Zipf } from "../../src/driver/random.js";
import { LatencyRecorder } from "../../src/driver/recorders.js";
import { Marks, ValueSource, writeInteger } from "../../src/driver/values.js";
import { mergeHistograms, newHistogram } from "../../src/model/latency.js";
import type { Value } from "../../src/model/statement.js";

const SEEDED = { seed: 1, numRuns: 300 };

function draws(value: Value, count: number, seed = "a") {
  const writer = new ValueSource(new Random(seed), new Marks()).writer(value);
  const buffer = Buffer.alloc(writer.maxBytes);
  return Array.from({ length: count }, () => buffer.toString("latin1", 0, writer.write(buffer, 0)));
}

/** The chance of a fit at least this bad. */
function goodnessOfFit(cells: number[], shares: number[]) {
  const counts = shares.map((_, cell) => cells.filter((drawn) => drawn === cell).length);
  const expected = shares.map((share) => share * cells.length);
  const chiSquare = counts.reduce(
    (sum, count, cell) => sum + (count - expected[cell]) ** 2 / expected[cell],
    0,
  );
  return 1 - jStat.chisquare.cdf(chiSquare, shares.length - 1);
}

test("every integer up to 2^53 is written as JavaScript writes it", () => {
  const edges = [0, 9, 10, 1e9 - 1, 1e9, 2 ** 31, 2 ** 32, 1e15, 2 ** 53].map((edge): [number] => [edge]);
  const buffer = Buffer.alloc(32);
  fc.assert(
    fc.property(fc.oneof(fc.nat(), fc.maxSafeNat()), (value) => {
      expect(buffer.toString("latin1", 3, writeInteger(buffer, 3, value))).toBe(String(value));
    }),
    { ...SEEDED, examples: edges },
  );
});

test.each([20, 1e6, 5e9, 9e15])("uniform keys cover 1..%d evenly, in their high and low digits", (max) => {
  const keys = draws({ kind: "uniform", min: 1, max }, 20_000).map(Number);
  const even = Array(20).fill(1 / 20);
  expect(keys.every((key) => Number.isInteger(key) && key >= 1 && key <= max)).toBe(true);
  expect(
    goodnessOfFit(
      keys.map((key) => Math.floor(((key - 1) * 20) / max)),
      even,
    ),
  ).toBeGreaterThan(0.001);
  expect(
    goodnessOfFit(
      keys.map((key) => key % 20),
      even,
    ),
  ).toBeGreaterThan(0.001);
});

test("Zipf keys follow i^-0.8", () => {
  const weights = Array.from({ length: 30 }, (_, index) => (index + 1) ** -0.8);
  const total = weights.reduce((sum, weight) => sum + weight);
  const ranks = draws({ kind: "zipf", count: 30, exponent: 0.8 }, 50_000).map((key) => Number(key) - 1);
  expect(
    goodnessOfFit(
      ranks,
      weights.map((weight) => weight / total),
    ),
  ).toBeGreaterThan(0.001);
});

test("of 10M Zipf keys, the first gets 0.83% of the draws and the lowest hundredth 38%", () => {
  const [zipf, random] = [new Zipf(1e7, 0.8), new Random("a")];
  const keys = Array.from({ length: 400_000 }, () => zipf.draw(random));
  expect(keys.filter((key) => key === 1).length / 4000).toBeCloseTo(0.83, 1);
  expect(Math.round(keys.filter((key) => key <= 1e5).length / 4000)).toBe(38);
});

test("text values have their published shapes", () => {
  expect(draws({ kind: "digits", groups: 10 }, 50).join("\n")).toMatch(/^(\d{11}(-\d{11}){9}(\n|$)){50}$/);
  const fillers = draws({ kind: "filler", minLength: 10, maxLength: 20, randomShare: 0.375 }, 500);
  expect(new Set(fillers.map(({ length }) => length))).toEqual(
    new Set([10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]),
  );
  for (const filler of fillers) {
    const random = Math.floor(filler.length * 0.375);
    expect(filler).toMatch(new RegExp(`^a{${filler.length - random}}[A-Za-z0-9+/]{${random}}$`));
  }
  expect(new Set(fillers.map((filler) => filler.at(-1))).size).toBe(64);
  expect(Math.abs(new Date(draws({ kind: "now" }, 1)[0]).getTime() - Date.now())).toBeLessThan(60_000);
  expect(draws({ kind: "hundredths", sumOf: [{ kind: "constant", value: 1205 }] }, 1)).toEqual(["12.05"]);
});

test("a seed fixes the draws, and another seed gives others", () => {
  const key: Value = { kind: "uniform", min: 1, max: 1e9 };
  expect(draws(key, 5, "a")).toEqual(draws(key, 5, "a"));
  expect(draws(key, 5, "b")).not.toEqual(draws(key, 5, "a"));
});

test("recorded latencies, from a nanosecond to days, give the histogram that the library would", () => {
  const microseconds = fc.double({ min: -3, max: 11, noNaN: true }).map((exponent) => 10 ** exponent);
  const spread = fc.integer({ min: -300, max: 1100 }).map((hundredths) => 10 ** (hundredths / 100));
  fc.assert(
    fc.property(fc.array(fc.oneof(microseconds, spread), { minLength: 1, maxLength: 40 }), (timings) => {
      const [recorder, direct] = [new LatencyRecorder(), newHistogram()];
      for (const us of timings) {
        recorder.record(us);
        direct.recordValue(Math.round(us * 1000));
      }
      recorder.result();
      const latency = recorder.result();
      const stored = mergeHistograms(latency ? [latency] : []);
      expect(stored.totalCount).toBe(timings.length);
      expect(latency?.buckets.reduce((sum, count) => sum + count)).toBe(timings.length);
      for (const percentile of [0, 25, 50, 99, 100])
        expect(stored.getValueAtPercentile(percentile)).toBe(direct.getValueAtPercentile(percentile));
    }),
    { ...SEEDED, numRuns: 100 },
  );
});

test("a latency on a bucket's bound belongs to that bucket, and none gives null", () => {
  const recorder = new LatencyRecorder();
  expect(recorder.result()).toBeNull();
  for (const us of [256, 257, 1000, 16e6, 17e6]) recorder.record(us);
  expect(recorder.result()).toMatchObject({
    buckets: [1, 2, 0, 0, 0, 0, 0, 0, 1, 1],
    minUs: 256,
    maxUs: 17e6,
  });
});
