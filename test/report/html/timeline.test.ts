import fc from "fast-check";
import { expect, it } from "vitest";
import type { Series } from "../../../src/model/sample.js";
import { timeline, trace, withoutIdleEnds } from "../../../src/report/html/data/timeline.js";
import { bareSample } from "../../support/synthetic-run.js";

function client(counts: number[], maxUs: (number | null)[] = counts.map(() => 100)): Series {
  return { client: 1, of: "insert", counts, maxUs };
}

function sample(round: number, variant: string, seconds: number, series: Series[]) {
  return { ...bareSample({ round, test: "t", clients: series.length, variant }, 1), seconds, series };
}

it("adds up the clients' rates, and keeps the slowest and fastest client and the slowest statement", () => {
  expect(trace([client([10, 0], [5, null]), client([30, 20], [4, 9])], 2, 1)).toEqual({
    ends: [1, 2],
    low: [40, 20],
    high: [40, 20],
    clientLow: [10, 0],
    clientHigh: [30, 20],
    slowestUs: [5, 9],
  });
});

it("divides a partial last second by its length", () => {
  expect(trace([client([20])], 0.2, 1)).toMatchObject({ ends: [0.2], high: [100] });
  expect(trace([client([100, 75])], 1.75, 1)).toMatchObject({ ends: [1, 1.75], high: [100, 100] });
});

it("joins a stub of a last second to the one before, with its slowest statement", () => {
  expect(trace([client([100, 1], [7, 900])], 1.01, 1)).toMatchObject({
    ends: [1.01],
    high: [100],
    slowestUs: [900],
  });
});

it("does not take a client that finished early for a stalled one", () => {
  const { series } = withoutIdleEnds(sample(1, "a", 4, [client([0, 50, 3, 0]), client([50, 50, 50, 50])]));
  expect(trace(series, 4, 1).clientLow).toEqual([0, 50, 50, 50]);
});

it("keeps every second's rate inside its bucket's range, and both ends of each range real", () => {
  const second = fc.tuple(fc.nat(400), fc.nat(400), fc.option(fc.nat(999)));
  fc.assert(
    fc.property(
      fc.array(second, { minLength: 1, maxLength: 200, size: "max" }),
      fc.integer({ min: 1, max: 30 }),
      (seconds, width) => {
        const first = client(
          seconds.map(([a]) => a),
          seconds.map(([, , us]) => us),
        );
        const thinned = trace(
          [
            first,
            client(
              seconds.map(([, b]) => b),
              [],
            ),
          ],
          seconds.length,
          width,
        );
        expect(thinned.ends).toHaveLength(Math.ceil(seconds.length / width));
        thinned.ends.forEach((end, bucket) => {
          const covered = seconds.slice(thinned.ends[bucket - 1] ?? 0, end);
          const times = covered.flatMap(([, , us]) => us ?? []);
          expect(thinned.low[bucket]).toBe(Math.min(...covered.map(([a, b]) => a + b)));
          expect(thinned.high[bucket]).toBe(Math.max(...covered.map(([a, b]) => a + b)));
          expect(thinned.clientLow[bucket]).toBe(Math.min(...covered.map(([a, b]) => Math.min(a, b))));
          expect(thinned.slowestUs[bucket]).toBe(times.length === 0 ? null : Math.max(...times));
        });
      },
    ),
    { seed: 1, numRuns: 60 },
  );
});

it("shows one client's one-second stall in an hour of 20 clients", () => {
  const series = Array.from({ length: 20 }, () => client(Array(3600).fill(10)));
  series[13] = client(Array(3600).fill(10).with(1234, 0), Array(3600).fill(100).with(1234, 2e6));
  const thinned = timeline([sample(1, "a", 3600, series)], ["a"], 300)[0]?.laps[0]?.traces.insert;
  const bucket = Math.floor(1234 / 12);
  expect(thinned?.low).toEqual(Array(300).fill(200).with(bucket, 190));
  expect(thinned?.clientLow[bucket]).toBe(0);
  expect(thinned?.slowestUs[bucket]).toBe(2e6);
});

it("makes each round as long as its longest sample", () => {
  const samples = [
    sample(2, "b", 1, [client([1])]),
    sample(1, "a", 2, [client([1, 1])]),
    sample(1, "b", 0.5, [client([1])]),
  ];
  const rounds = timeline(samples, ["a", "b"], 100);
  expect(
    rounds.map(({ round, seconds, laps }) => [round, seconds, laps.map(({ variant }) => variant)]),
  ).toEqual([
    [1, 2, [0, 1]],
    [2, 1, [1]],
  ]);
});

it("joins only those events of a kind that a chart could not tell apart", () => {
  const events = [
    { kind: "vacuum", start: 0, end: 4, detail: "t1" },
    { kind: "checkpoint", start: 1, end: 2, detail: "wal" },
    { kind: "vacuum", start: 4.5, end: 6, detail: "t2" },
    { kind: "vacuum", start: 50, end: 51, detail: "t1" },
  ] as const;
  const [round] = timeline([{ ...sample(1, "a", 100, [client([1])]), events: [...events] }], ["a"], 100);
  expect(round?.laps[0]?.events).toEqual([
    { kind: "vacuum", start: 0, end: 6, detail: "several" },
    events[1],
    events[3],
  ]);
});
