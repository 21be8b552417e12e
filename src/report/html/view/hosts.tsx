import type { VNode } from "preact";
import { Grid, Row } from "./controls.js";
import type { ViewProps } from "./view.js";

export function Hosts({ view }: ViewProps): VNode | null {
  const { hostTables } = view.comparison;
  if (hostTables.length === 0) return null;
  return (
    <section class="card" id="hosts">
      <h2>By host</h2>
      <p class="note">
        Each round had all its variants on one host, so a host's speed cancels in the ratios.
      </p>
      {hostTables.map(({ title, header: [corner = "", ...columns], rows }) => (
        <Grid key={title} caption={title} corner={corner} columns={columns}>
          {rows.map(([name, ...cells]) => (
            <Row key={name} name={name}>
              {columns.map((column, index) => (
                <td key={column}>{cells[index]}</td>
              ))}
            </Row>
          ))}
        </Grid>
      ))}
    </section>
  );
}
