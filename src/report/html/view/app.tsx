import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Warning } from "../../../model/warning.js";
import type { PageData } from "../data/page-data.js";
import { InsertSummary } from "./insert-summary.js";
import { Results } from "./results.js";
import { Setup } from "./setup.js";
import { Groups, Scaling, Trend } from "./trends.js";

/** More than this would push the results off the first screen. */
const MOST_OPEN_WARNINGS = 3;

/** Up to this many variants are named in the title. */
const MOST_NAMED_VARIANTS = 4;

export function title({ manifest }: PageData, baseline: number): string {
  const names = manifest.variants.map(({ name }) => name);
  const others = names.filter((_, variant) => variant !== baseline);
  if (others.length === 0) return names.join("");
  return `${names.length > MOST_NAMED_VARIANTS ? `${others.length} variants` : others.join(", ")} against ${names[baseline]}`;
}

function WarningList({ warnings }: { warnings: Warning[] }): VNode {
  return (
    <ul class="warnings" aria-label="Warnings">
      {warnings.map(({ code, message }) => (
        <li key={message}>
          <b>⚠ {code}</b>
          {message}
        </li>
      ))}
    </ul>
  );
}

export function App({ data }: { data: PageData }): VNode | null {
  const [baseline, setBaseline] = useState(data.baseline);
  const comparison = data.comparisons[baseline];
  if (!comparison) return null;
  const { manifest } = data;
  const view = { data, names: manifest.variants.map(({ name }) => name), baseline, comparison };
  const { summary, warnings } = comparison;
  const about = [
    manifest.experiment ? `${manifest.suite} suite` : "imported results",
    `${manifest.startedAt.slice(0, 16).replace("T", " ")} UTC`,
    manifest.machine?.cpuModel,
  ];
  return (
    <>
      <header>
        <p class="note">
          <span class="brand">rqps</span>
          {about.filter(Boolean).join(" · ")} {data.partial && <span class="badge unsure">partial run</span>}
        </p>
        <h1>{title(data, baseline)}</h1>
        <p class="summary" aria-live="polite">
          {summary}
        </p>
        {warnings.length > 0 && <WarningList warnings={warnings.slice(0, MOST_OPEN_WARNINGS)} />}
        {warnings.length > MOST_OPEN_WARNINGS && (
          <details>
            <summary>More warnings ({warnings.length - MOST_OPEN_WARNINGS})</summary>
            <WarningList warnings={warnings.slice(MOST_OPEN_WARNINGS)} />
          </details>
        )}
      </header>
      <main>
        {data.axes.map((axis) => (
          <Trend key={axis.name} view={view} axis={axis} />
        ))}
        <Results view={view} onBaseline={setBaseline} />
        <Scaling view={view} />
        {manifest.suite === "insert" ? <InsertSummary view={view} /> : <Groups view={view} />}
        <Setup view={view} />
      </main>
      <footer class="note">
        Made by rqps {manifest.rqpsVersion}. This file is complete in itself and loads nothing.
      </footer>
    </>
  );
}
