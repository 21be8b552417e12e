import { groupBy } from "../../analysis/cells.js";
import { type Metric, MICRO_VIEW_METRICS } from "../../analysis/index.js";
import type { Report, Result } from "../../model/result.js";
import { headingRow, type Row, type Section, type Table, table } from "../document.js";
import { formatMetric, formatMetricRatio } from "../numbers.js";
import type { Slice } from "./slices.js";

export function metricTable(
  results: readonly Result[],
  metrics: readonly Metric[],
  extraRows: Row[] = [],
): Table {
  const rows = results.map((result) => ({
    cells: [result.variant, ...metrics.map((metric) => formatMetric(result.metrics[metric.name], metric))],
  }));
  return table(["", ...metrics.map(({ name }) => name)], [...rows, ...extraRows]);
}

/** The microbenchmarks' comparison view, for each test that read from storage on any variant. */
export function ioBoundSections(report: Report, { results, suffix }: Slice): Section[] {
  return [...groupBy(results, ({ test }) => test)]
    .filter(([, row]) => row.some(({ io }) => io === "io-bound"))
    .map(([test, row]) => {
      const baseline = row.find(({ relative }) => relative === null);
      const ratios = row
        .filter((result) => result !== baseline)
        .map(({ variant, metrics }) => ({
          cells: [
            variant,
            ...MICRO_VIEW_METRICS.map(({ name }) =>
              formatMetricRatio(metrics[name], baseline?.metrics[name]),
            ),
          ],
        }));
      const relative = ratios.length > 0 ? [headingRow(`relative to ${report.baseline}`), ...ratios] : [];
      return {
        title: `IO-bound: ${test}${suffix}, with CPU, context switches (cs) and reads (r) per operation`,
        rank: "detail",
        blocks: [metricTable(row, MICRO_VIEW_METRICS, relative)],
      };
    });
}
