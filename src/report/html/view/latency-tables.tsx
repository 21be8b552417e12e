import type { VNode } from "preact";
import type { LatencySummary } from "../../../model/result.js";
import type { StatementKind } from "../../../model/statement.js";
import { formatBucket, formatFixed, formatMetric, formatMicroseconds, MISSING } from "../../numbers.js";
import { bucketShade, slowestColour } from "./colour-rules.js";
import { Coloured, Key } from "./coloured.js";
import { Grid, Row } from "./controls.js";
import type { CaseProps, ViewProps } from "./view.js";

const KINDS: StatementKind[] = ["connect", "query", "insert", "update", "delete", "other", "disconnect"];
const FIGURES = ["min", "mean", "p50", "p95", "p99", "max"] as const;

interface HistogramProps extends ViewProps {
  kind: StatementKind;
  /** By variant. */
  latencies: (LatencySummary | undefined)[];
}

function Bucket({ count, total }: { count: number; total: number }): VNode {
  if (count === 0) return <td />;
  return (
    <td class="shaded" style={{ "--shade": bucketShade(count, total) }}>
      {formatBucket(count, total)}
    </td>
  );
}

function Histogram({ view, kind, latencies }: HistogramProps): VNode | null {
  const maxima = latencies.flatMap((latency) => latency?.max ?? []);
  if (maxima.length === 0) return null;
  const { bucketNames } = view.data;
  return (
    <Grid
      caption={`Response times of ${kind} statements, % in each bucket by its upper bound`}
      corner="Variant"
      columns={[...bucketNames, "max, s"]}
    >
      {view.names.map((name, variant) => {
        const latency = latencies[variant];
        return (
          <Row key={name} name={name}>
            {bucketNames.map((bucket, index) => (
              <Bucket key={bucket} count={latency?.buckets[index] ?? 0} total={latency?.count ?? 0} />
            ))}
            <Coloured colour={latency && maxima.length > 1 ? slowestColour(latency.max, maxima) : null}>
              {latency ? formatMetric(latency.max / 1e6, { decimals: 3 }) : MISSING}
            </Coloured>
          </Row>
        );
      })}
    </Grid>
  );
}

export function LatencyTables({ view, testCase }: CaseProps): VNode | null {
  const results = testCase.variants.map(({ result }) => result);
  if (!results.some((result) => result?.latencyUs)) return null;
  return (
    <section>
      <h3>Latency</h3>
      <Grid caption="Per iteration, over all rounds" corner="Variant" columns={["count", ...FIGURES]}>
        {view.names.map((name, variant) => (
          <Row key={name} name={name}>
            <td>{formatFixed(results[variant]?.latencyUs?.count, 0)}</td>
            {FIGURES.map((figure) => (
              <td key={figure}>{formatMicroseconds(results[variant]?.latencyUs?.[figure])}</td>
            ))}
          </Row>
        ))}
      </Grid>
      {KINDS.map((kind) => (
        <Histogram
          key={kind}
          view={view}
          kind={kind}
          latencies={results.map((result) => result?.latencyUsByKind[kind])}
        />
      ))}
      {view.names.length > 1 && (
        <Key
          meanings={[
            ["red", "max in the slowest quarter of the range"],
            ["green", "in the quickest, if the range is over 20%"],
          ]}
        />
      )}
    </section>
  );
}
