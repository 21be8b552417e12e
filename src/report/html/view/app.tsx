import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PageData } from "../data/page-data.js";
import { Hosts } from "./hosts.js";
import { InsertSummary } from "./insert-summary.js";
import { Overview } from "./overview.js";
import { Results } from "./results.js";
import { Setup } from "./setup.js";
import { SuiteTables } from "./suite-tables.js";
import { Groups, Scaling, Trend } from "./trends.js";

export function App({ data }: { data: PageData }): VNode | null {
  const [baseline, setBaseline] = useState(data.baseline);
  const comparison = data.comparisons[baseline];
  if (!comparison) return null;
  const { manifest } = data;
  const view = { data, names: manifest.variants.map(({ name }) => name), baseline, comparison };
  return (
    <>
      <Overview view={view} />
      <main>
        {data.axes.map((axis) => (
          <Trend key={axis.name} view={view} axis={axis} />
        ))}
        <Results view={view} onBaseline={setBaseline} />
        <SuiteTables view={view} />
        <Scaling view={view} />
        {manifest.suite === "insert" ? <InsertSummary view={view} /> : <Groups view={view} />}
        <Hosts view={view} />
        <Setup view={view} />
      </main>
      <footer class="note">
        Made by rqps {manifest.rqpsVersion}. This file loads nothing from elsewhere.
      </footer>
    </>
  );
}
