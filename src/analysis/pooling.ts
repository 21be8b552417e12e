import type { MeasuredSample } from "../model/sample.js";

/** One figure of a sample, or nothing where it was not measured. */
export type Reading = (sample: MeasuredSample) => number | null | undefined;

/** One total over another, from the samples that have both. Null if there is nothing to divide by. */
export function quotient(samples: readonly MeasuredSample[], top: Reading, bottom: Reading): number | null {
  let tops = 0;
  let bottoms = 0;
  for (const sample of samples) {
    const above = top(sample) ?? null;
    const below = bottom(sample) ?? null;
    if (above === null || below === null) continue;
    tops += above;
    bottoms += below;
  }
  return bottoms > 0 ? tops / bottoms : null;
}

export function product(first: Reading, second: Reading): Reading {
  return (sample) => {
    const a = first(sample) ?? null;
    const b = second(sample) ?? null;
    return a === null || b === null ? null : a * b;
  };
}

/** Total work over total time. Imported rates without a time all weigh the same. */
export function pooledRate(samples: readonly MeasuredSample[], rate: Reading): number | null {
  const timed = samples.every((sample) => sample.seconds);
  const weight: Reading = (sample) => (timed ? sample.seconds : 1);
  return quotient(samples, product(rate, weight), weight);
}
