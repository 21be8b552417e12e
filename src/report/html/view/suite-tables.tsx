import type { VNode } from "preact";
import type { Result } from "../../../model/result.js";
import { type Phrase, type Section, type Table, textOf } from "../../document.js";
import { arrivalSections, statementSections } from "../../sections/scripts.js";
import { byClients } from "../../sections/slices.js";
import { suiteSections } from "../../sections/suites.js";
import { Grid, Row } from "./controls.js";
import { judged, type View, type ViewProps } from "./view.js";

const TONES: Record<string, string> = { good: "coloured green", bad: "coloured red" };

/** With the verdicts against the chosen baseline. */
function resultsOf(view: View): Result[] {
  return view.data.cases.flatMap((testCase) =>
    testCase.variants.flatMap(({ result }, variant) =>
      result ? [{ ...result, relative: judged(view, testCase, variant) }] : [],
    ),
  );
}

function Cell({ phrase }: { phrase: Phrase }): VNode {
  return <td class={typeof phrase === "string" ? undefined : TONES[phrase.tone]}>{textOf(phrase)}</td>;
}

function Figure({ title, table: { header, rows } }: { title: string; table: Table }): VNode {
  const [corner = "", ...columns] = header;
  return (
    <Grid caption={title} corner={corner} columns={columns}>
      {rows.map(({ cells: [name = "", ...cells] }, index) => (
        <Row key={index} name={cells.length === 0 ? <strong>{textOf(name)}</strong> : textOf(name)}>
          {columns.map((column, place) => (
            <Cell key={column} phrase={cells[place] ?? ""} />
          ))}
        </Row>
      ))}
    </Grid>
  );
}

function Part({ section: { title, blocks } }: { section: Section }): VNode {
  return (
    <div>
      {blocks.map((block) =>
        block.kind === "table" ? (
          <Figure key={title} title={title ?? ""} table={block} />
        ) : (
          block.lines.map(textOf).map((line) => (
            <p key={line} class="note">
              {line}
            </p>
          ))
        ),
      )}
    </div>
  );
}

/** The tables that a suite adds to the text report. */
export function SuiteTables({ view }: ViewProps): VNode | null {
  const { suite } = view.data.manifest;
  const sections = byClients({ results: resultsOf(view) }).flatMap((slice) => [
    ...suiteSections(suite, slice, view.names[view.baseline] ?? "", Infinity),
    ...arrivalSections(slice),
    ...statementSections(slice),
  ]);
  if (sections.length === 0) return null;
  return (
    <section class="card" id="suite-tables">
      <h2>The {suite} suite's tables</h2>
      {sections.map((section) => (
        <Part key={section.title} section={section} />
      ))}
    </section>
  );
}
