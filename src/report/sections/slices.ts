import { groupBy } from "../../analysis/cells.js";
import type { Report, Result, Verdict } from "../../model/result.js";
import { plural } from "../../model/units.js";
import type { Phrase, Tone } from "../document.js";
import { formatRatio, MISSING } from "../numbers.js";

/** The results of one client count. */
export interface Slice {
  clients: number;
  results: Result[];
  /** Names the client count in a title, where the run has several. */
  suffix: string;
}

export function byClients({ results }: Report): Slice[] {
  const groups = [...groupBy(results, ({ clients }) => clients)].sort(([a], [b]) => a - b);
  return groups.map(([clients, own]) => ({
    clients,
    results: own,
    suffix: groups.length > 1 ? `, ${plural(clients, "client")}` : "",
  }));
}

/** Every variant but the baseline. */
export function rivalsOf({ variants, baseline }: Report): string[] {
  return variants.map(({ name }) => name).filter((name) => name !== baseline);
}

export function columnName(index: number): string {
  return `col-${index + 1}`;
}

export const VERDICT_TONES: Record<Verdict, Tone> = {
  slower: "bad",
  faster: "good",
  same: "quiet",
  unsure: "doubt",
};

const MARKS: Record<Verdict, string> = { slower: "▼", faster: "▲", same: "=", unsure: "?" };

export const MARK_LEGEND = `${Object.entries(MARKS)
  .map(([verdict, mark]) => `${mark} ${verdict}`)
  .join(", ")}.`;

/** A ratio with its verdict as a mark, so that it never rests on colour alone. */
export function markedRatio({ relative }: Result): Phrase {
  if (!relative?.estimate) return MISSING;
  return {
    text: `${formatRatio(relative.estimate)} ${MARKS[relative.verdict]}`,
    tone: VERDICT_TONES[relative.verdict],
  };
}

/** What the rates count, such as "Rates are statements per second (scan: thousand rows)." */
export function unitsLine(results: readonly Result[]): string {
  const [usual, ...others] = [...groupBy(results, ({ unit }) => unit)].sort(
    ([, a], [, b]) => b.length - a.length,
  );
  const exceptions = others.map(
    ([unit, own]) => `${[...new Set(own.map(({ test }) => test))].join(", ")}: ${unit}`,
  );
  return `Rates are ${usual?.[0]} per second${exceptions.length > 0 ? ` (${exceptions.join("; ")})` : ""}.`;
}
