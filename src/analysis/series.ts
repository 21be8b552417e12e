import type { MeasuredSample, Series } from "../model/sample.js";
import type { TestInfo } from "../model/test.js";

/** The connections that the rate is about, without the partial last second. */
export function headlineSeries(sample: MeasuredSample, test: TestInfo): Pick<Series, "client" | "counts">[] {
  const wholeSeconds = Math.floor(sample.seconds ?? 0);
  return sample.series
    .filter((series) => series.of === (test.headline ?? "ops"))
    .map(({ client, counts }) => ({ client, counts: counts.slice(0, wholeSeconds) }));
}

/** The count that this share of the seconds reached, by the Insert Benchmark's rule. */
export function countReached(counts: readonly number[], share: number): number | null {
  return counts.toSorted((a, b) => b - a)[Math.round(share * counts.length) - 1] ?? null;
}
