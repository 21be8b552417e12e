import { CsvError, parse } from "csv-parse/sync";
import type { Complain } from "./result.js";

export const MAX_RESULTS = 20_000;
export const REQUIRED_COLUMNS: readonly string[] = ["variant", "test", "rate"];

const DELIMITERS = [",", ";", "\t", "|"];
/** Titles, notes and a spreadsheet's `sep=` line may come before the header. */
const HEADER_WITHIN_LINES = 50;
const LONGEST_LINE = 20_000;

export interface Header {
  line: number;
  delimiter: string;
  /** In lower case. */
  columns: string[];
}

export interface Row {
  line: number;
  cells: string[];
}

/** The first line, and the delimiter, that show the most of the required columns. Null if none shows any. */
export function findHeader(text: string): Header | null {
  const lines = text.split("\n", HEADER_WITHIN_LINES);
  const declared = /^"?sep=(.)/i.exec(lines[0] ?? "")?.[1];
  let best: Header | null = null;
  let most = 0;
  for (const [index, line] of lines.entries()) {
    for (const delimiter of declared === undefined ? DELIMITERS : [declared]) {
      const columns = splitHeader(line.slice(0, LONGEST_LINE), delimiter);
      const found = REQUIRED_COLUMNS.filter((name) => columns.includes(name)).length;
      if (found > most) [best, most] = [{ line: index + 1, delimiter, columns }, found];
    }
  }
  return best;
}

/** The rows under the header, without blank rows, `#` comments and repeats of the header. */
export function readRows(text: string, header: Header, complain: Complain): Row[] {
  const all = text.split("\n");
  // Spreadsheets may export a million empty rows after the last full one.
  const body = all.slice(header.line, all.findLastIndex((line) => /[^\s,;|]/.test(line)) + 1);
  if (body.length > MAX_RESULTS) {
    complain(header.line, `the table is past the limit of ${MAX_RESULTS} lines. Import a part of it.`);
    return [];
  }
  const long = body.findIndex((line) => line.length > LONGEST_LINE);
  if (long >= 0) {
    complain(header.line + long + 1, `the line has over ${LONGEST_LINE} characters. Remove unused columns.`);
    return [];
  }
  const rows: Row[] = [];
  let nextLine = header.line + 1;
  try {
    parse(body.join("\n"), {
      ...parserOptions(header.delimiter),
      on_record: (record: string[], { lines }) => {
        const cells = record.map(clean);
        if (holdsData(cells, header)) rows.push({ line: nextLine, cells });
        nextLine = header.line + lines + 1;
        return null;
      },
    });
    return rows;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    complain(nextLine, 'a quote is not closed, or text follows it. Write a quote inside a cell as "".');
    return [];
  }
}

function parserOptions(delimiter: string): Record<string, string | boolean> {
  return { delimiter, record_delimiter: "\n", relax_column_count: true, relax_quotes: true, trim: true };
}

function splitHeader(line: string, delimiter: string): string[] {
  try {
    const [cells = []] = parse(line, parserOptions(delimiter));
    return cells.map(columnName);
  } catch {
    return [];
  }
}

function columnName(cell: string): string {
  return clean(cell).toLowerCase();
}

/** Names that look the same are the same, and hold nothing that a terminal would act on. */
export function clean(cell: string): string {
  return cell
    .replace(/[\u200b\ufeff]/g, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .normalize();
}

function holdsData(cells: readonly string[], header: Header): boolean {
  const required = REQUIRED_COLUMNS.map((name) => cells[header.columns.indexOf(name)] ?? "");
  if (required.every((cell, index) => cell.toLowerCase() === REQUIRED_COLUMNS[index])) return false;
  const isComment = cells[0]?.startsWith("#") && required.filter(Boolean).length < REQUIRED_COLUMNS.length;
  return !isComment && cells.some(Boolean);
}
