import { type Latency, mergeHistograms, mergeTotals } from "../model/latency.js";
import type { LatencySummary, Result, StatementResult } from "../model/result.js";
import type { MeasuredSample } from "../model/sample.js";
import { groupBy } from "./cells.js";

export function summariseLatency(parts: readonly Latency[]): LatencySummary {
  const { count, sumUs, minUs, maxUs, buckets } = mergeTotals(parts);
  const histogram = mergeHistograms(parts);
  // The histogram rounds and the extremes are exact, so a percentile could otherwise fall outside them.
  const at = (percent: number): number =>
    Math.max(minUs, Math.min(maxUs, histogram.getValueAtPercentile(percent) / 1000));
  return {
    count,
    min: minUs,
    mean: sumUs / count,
    p50: at(50),
    p95: at(95),
    p99: at(99),
    max: maxUs,
    buckets,
  };
}

export function summariseStatements(samples: readonly MeasuredSample[]): StatementResult[] {
  const byLabel = groupBy(
    samples.flatMap(({ statements }) => statements),
    ({ label }) => label,
  );
  return [...byLabel].map(([label, parts]) => ({
    label,
    rows: parts.reduce((sum, { rows }) => sum + rows, 0),
    latencyUs: summariseLatency(parts.map(({ latency }) => latency)),
  }));
}

export function summariseLatencies(
  samples: readonly MeasuredSample[],
): Pick<Result, "latencyUs" | "latencyUsByKind"> {
  const iterations = samples.flatMap((sample) => sample.latency ?? []);
  const latencyUs = iterations.length === 0 ? null : summariseLatency(iterations);
  const statements = samples.flatMap((sample) => sample.statements);
  const kinds = [...groupBy(statements, ({ kind }) => kind)].map(([kind, group]) => {
    const parts = group.map(({ latency }) => latency);
    // Where an iteration is one statement, its histograms need no second decoding.
    const known =
      parts.length === iterations.length &&
      parts.every((part, index) => part.histogram === iterations[index]?.histogram);
    return [kind, known ? latencyUs : summariseLatency(parts)];
  });
  return { latencyUs, latencyUsByKind: Object.fromEntries(kinds) };
}
