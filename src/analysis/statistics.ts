import jStat from "jstat";
import type { Ratio } from "../model/result.js";

/** The chance that any interval of a family misses its true value. */
const FAMILY_ERROR = 0.05;

/** The least standard deviation of log ratios, so that rounded or lucky rates never look exact. */
const SPREAD_FLOOR = 0.003;

/** The mean of per-round values, with their standard deviation. One round has none. */
export interface Estimate {
  rounds: number;
  centre: number;
  spread: number | null;
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

export function geometricMean(values: readonly number[]): number {
  return Math.exp(mean(values.map(Math.log)));
}

/** `values` must not be empty. */
export function estimateMean(values: readonly number[]): Estimate {
  const rounds = values.length;
  const centre = mean(values);
  const squares = sum(values.map((value) => (value - centre) ** 2));
  return { rounds, centre, spread: rounds < 2 ? null : Math.sqrt(squares / (rounds - 1)) };
}

/** On the log scale, from pairs of positive numbers: the baseline's, then the variant's. */
export function estimateLogRatio(pairs: readonly (readonly [number, number])[]): Estimate {
  const estimate = estimateMean(pairs.map(([baseline, variant]) => Math.log(variant) - Math.log(baseline)));
  return { ...estimate, spread: estimate.spread === null ? null : Math.max(estimate.spread, SPREAD_FLOOR) };
}

const quantiles = new Map<string, number>();

/** Student's t for one of `family` two-sided intervals that must all hold at once (Bonferroni). */
function criticalValue(rounds: number, family: number): number {
  const key = `${rounds}/${family}`;
  const known = quantiles.get(key) ?? jStat.studentt.inv(1 - FAMILY_ERROR / (2 * family), rounds - 1);
  quantiles.set(key, known);
  return known;
}

export function halfWidth({ rounds, spread }: Estimate, family: number): number | null {
  return spread === null ? null : (criticalValue(rounds, family) * spread) / Math.sqrt(rounds);
}

export function excludesZero(estimate: Estimate, family: number): boolean {
  return Math.abs(estimate.centre) > (halfWidth(estimate, family) ?? Infinity);
}

/** Two wild rounds can give bounds past what a double holds; 1e30 says as much. */
const LARGEST_LOG = Math.log(1e30);

function fromLog(value: number): number {
  return Math.exp(Math.max(-LARGEST_LOG, Math.min(LARGEST_LOG, value)));
}

export function toRatio(centre: number, half: number | null): Ratio {
  return {
    estimate: fromLog(centre),
    low: half === null ? null : fromLog(centre - half),
    high: half === null ? null : fromLog(centre + half),
  };
}
