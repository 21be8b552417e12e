import { groupBy } from "../../analysis/cells.js";
import { INSERT_METRICS, OWN_METRICS } from "../../analysis/index.js";
import { BUCKET_NAMES } from "../../model/latency.js";
import type { LatencySummary, Result } from "../../model/result.js";
import { headingRow, type Phrase, type Row, type Section, type Table, table } from "../document.js";
import { formatBucket, formatFixed, formatMicroseconds, MISSING } from "../numbers.js";
import { metricTable } from "./metric-tables.js";
import { MARK_LEGEND, markedRatio, type Slice } from "./slices.js";

/** A row per variant and a column per step. */
function summaryTable(
  results: readonly Result[],
  cellOf: (result: Result) => Phrase,
  lastRows: Row[] = [],
): Table {
  const rows = [...groupBy(results, ({ variant }) => variant)].map(([variant, own]) => ({
    cells: [variant, ...own.map(cellOf)],
  }));
  return {
    kind: "table",
    header: ["", ...new Set(results.map(({ test }) => test))],
    rows: [...rows, ...lastRows],
  };
}

function backgroundRate({ sla }: Result): Phrase {
  const text = formatFixed(sla?.achieved, 0);
  return sla?.met === false ? { text: `${text} missed`, tone: "bad" } : text;
}

function backgroundSections({ results, suffix }: Slice): Section[] {
  const targets = new Map(results.flatMap(({ test, sla }) => (sla ? [[test, sla.target] as const] : [])));
  if (targets.size === 0) return [];
  const targetRow = ["target", ...[...targets.values()].map((target) => formatFixed(target, 0))];
  const paced = results.filter(({ test }) => targets.has(test));
  return [
    {
      title: `Background writes, rows per second${suffix}`,
      rank: "overview",
      blocks: [
        summaryTable(paced, backgroundRate, [{ cells: targetRow.map((text) => ({ text, tone: "quiet" })) }]),
      ],
    },
  ];
}

/** The Insert Benchmark's three summary tables. */
export function insertSummarySections(slice: Slice, baseline: string): Section[] {
  const { results, suffix } = slice;
  const relative: Section = {
    title: `Relative to ${baseline}${suffix}`,
    rank: "overview",
    blocks: [
      summaryTable(results, (result) =>
        result.relative ? markedRatio(result) : result.rate ? "1.00  " : MISSING,
      ),
      { kind: "lines", lines: [{ text: MARK_LEGEND, tone: "quiet" }] },
    ],
  };
  return [
    {
      title: `Throughput${suffix}`,
      rank: "overview",
      blocks: [summaryTable(results, ({ rate }) => formatFixed(rate, 0))],
    },
    ...(results.some((result) => result.relative) ? [relative] : []),
    ...backgroundSections(slice),
  ];
}

function latencyRows(results: readonly Result[], cellsOf: (latency: LatencySummary) => string[]): Row[] {
  return (["query", "insert", "delete"] as const).flatMap((kind) => {
    const rows = results.flatMap(({ variant, latencyUsByKind: { [kind]: latency } }) =>
      latency ? [{ cells: [variant, ...cellsOf(latency)] }] : [],
    );
    return rows.length === 0 ? [] : [headingRow(kind), ...rows];
  });
}

function latencyTables(results: readonly Result[]): Table[] {
  const buckets = latencyRows(results, ({ buckets: counts, count, max }) => [
    ...counts.map((inBucket) => formatBucket(inBucket, count)),
    formatFixed(max / 1e6, 3),
  ]);
  if (buckets.length === 0) return [];
  const percentiles = latencyRows(results, ({ count, mean, p50, p95, p99, max }) => [
    formatFixed(count, 0),
    ...[mean, p50, p95, p99, max].map(formatMicroseconds),
  ]);
  return [
    table(["% within", ...BUCKET_NAMES, "max (s)"], buckets),
    table(["latency", "statements", "mean", "p50", "p95", "p99", "max"], percentiles),
  ];
}

/** For each step, its histograms and metrics. */
export function insertStepSections({ results, suffix }: Slice): Section[] {
  return [...groupBy(results, ({ test }) => test)].map(([test, row]) => ({
    title: `${test}${suffix}`,
    rank: "detail",
    blocks: [...latencyTables(row), metricTable(row, INSERT_METRICS), metricTable(row, OWN_METRICS)],
  }));
}
