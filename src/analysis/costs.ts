import type { Evidence } from "../model/result.js";
import type { MeasuredSample } from "../model/sample.js";
import { type Pair, readPairs } from "./cells.js";
import { formatInterval, formatNumber, formatRatio } from "./figures.js";
import { postmasterCpuUs } from "./metrics.js";
import { quotient, type Reading } from "./pooling.js";
import { estimateLogRatio, estimateMean, excludesZero, halfWidth, toRatio } from "./statistics.js";

interface Cost {
  subject: string;
  label: string;
  unit: string;
  /** A change per operation below this explains nothing, however large its ratio. */
  negligible: number;
  total: Reading;
  ops?: Reading;
}

const bufferOps: Reading = ({ counters }) => counters?.database?.bufferOps;

const bufferAccesses: Reading = ({ counters }) => {
  const { bufferHits = null, bufferReads = null } = counters?.database ?? {};
  return bufferHits === null || bufferReads === null ? null : bufferHits + bufferReads;
};

// biome-ignore format: a table
const COSTS: readonly Cost[] = [
  { subject: "serverCpuUsPerOp", label: "server CPU", unit: " µs", negligible: 0.01, total: (s) => s.counters?.server?.cpuUs },
  { subject: "postmasterCpuUsPerOp", label: "postmaster CPU", unit: " µs", negligible: 1, total: postmasterCpuUs },
  { subject: "serverReadBytesPerOp", label: "storage reads", unit: " bytes", negligible: 128, total: (s) => s.counters?.server?.readBytes },
  { subject: "serverWriteBytesPerOp", label: "storage writes", unit: " bytes", negligible: 128, total: (s) => s.counters?.server?.writeBytes },
  { subject: "walBytesPerOp", label: "WAL", unit: " bytes", negligible: 4, total: (s) => s.counters?.database?.walBytes },
  { subject: "bufferAccessesPerOp", label: "buffer accesses", unit: "", negligible: 0.05, total: bufferAccesses, ops: bufferOps },
  { subject: "bufferReadsPerOp", label: "buffer misses", unit: "", negligible: 0.01, total: (s) => s.counters?.database?.bufferReads, ops: bufferOps },
  { subject: "serverSwitchesPerOp", label: "context switches", unit: "", negligible: 0.02, total: (s) => s.counters?.server?.contextSwitches },
];

/** The least ratio worth a line, on the log scale. */
const MATERIAL = Math.log(1.02);

type Change = Pick<Evidence, "ratio"> & { interval: string };

function changeAsRatio(values: readonly [number, number][]): Change | null {
  const estimate = estimateLogRatio(values);
  if (!excludesZero(estimate, COSTS.length)) return null;
  const ratio = toRatio(estimate.centre, halfWidth(estimate, COSTS.length));
  return { ratio, interval: `${formatRatio(ratio.estimate)}×, ${formatInterval(ratio)}` };
}

/** A cost that is 0 in some round has no ratio. */
function changeAsDifference(values: readonly [number, number][]): Change | null {
  const estimate = estimateMean(values.map(([baseline, variant]) => variant - baseline));
  if (!excludesZero(estimate, COSTS.length)) return null;
  const size = Math.abs(estimate.centre);
  const half = halfWidth(estimate, COSTS.length) ?? 0;
  const direction = estimate.centre > 0 ? "more" : "less";
  return {
    ratio: null,
    interval: `${formatNumber(size - half)} to ${formatNumber(size + half)} ${direction}`,
  };
}

function compareCost(cost: Cost, pairs: readonly Pair[]): { size: number; evidence: Evidence }[] {
  const perOp = (samples: MeasuredSample[]): number | null =>
    quotient(samples, cost.total, cost.ops ?? (({ ops }) => ops));
  const values = readPairs(pairs, (sample) => perOp([sample]));
  // Pooled as the metrics are, so that a report never shows two figures for one cost.
  const before = perOp(pairs.map(([baseline]) => baseline));
  const after = perOp(pairs.map(([, variant]) => variant));
  if (values.length === 0 || before === null || after === null) return [];
  if (Math.abs(after - before) < cost.negligible || Math.abs(Math.log(after / before)) < MATERIAL) return [];
  const change = values.every(([baseline, variant]) => baseline > 0 && variant > 0)
    ? changeAsRatio(values)
    : changeAsDifference(values);
  if (change === null) return [];
  const amounts = `${formatNumber(before)} → ${formatNumber(after)}${cost.unit}`;
  const text = `${cost.label} per op ${amounts} (${change.interval})`;
  const size = Math.abs(
    Math.log(change.ratio?.estimate ?? (after + cost.negligible) / (before + cost.negligible)),
  );
  return [{ size, evidence: { kind: "cost", subject: cost.subject, text, ratio: change.ratio } }];
}

/** The server's costs per operation that clearly differ, largest first. */
export function costEvidence(pairs: readonly Pair[]): Evidence[] {
  return COSTS.flatMap((cost) => compareCost(cost, pairs))
    .sort((a, b) => b.size - a.size)
    .map(({ evidence }) => evidence);
}
