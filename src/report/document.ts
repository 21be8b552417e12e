// What the text and Markdown reports say, apart from how each lays it out. All text is unescaped.
import { MISSING } from "./numbers.js";

export type Tone = "good" | "bad" | "doubt" | "quiet" | "strong";

export type Phrase = string | { text: string; tone: Tone };

export interface Row {
  /** The first is the label. A row with a label alone heads the rows below it. */
  cells: Phrase[];
  notes?: string[];
}

export interface Table {
  kind: "table";
  header: string[];
  rows: Row[];
}

export type Block = Table | { kind: "lines" | "list"; lines: Phrase[] };

export interface Section {
  title: string | null;
  /** Where space is short, `detail` is left out first, and `essential` last. */
  rank: "essential" | "overview" | "results" | "detail";
  blocks: Block[];
}

export function textOf(phrase: Phrase): string {
  return typeof phrase === "string" ? phrase : phrase.text;
}

export function headingRow(text: string): Row {
  return { cells: [{ text, tone: "strong" }] };
}

/** A table without the columns in which nothing was measured. */
export function table(header: string[], rows: Row[]): Table {
  const kept = header.map(
    (_, column) => column === 0 || rows.some(({ cells }) => textOf(cells[column] ?? MISSING) !== MISSING),
  );
  return {
    kind: "table",
    header: header.filter((_, column) => kept[column]),
    rows: rows.map((row) => ({ ...row, cells: row.cells.filter((_, column) => kept[column]) })),
  };
}

/** Shows as escapes the characters that would move a terminal's cursor, break a line or reverse its text. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
