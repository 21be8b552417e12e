import { CsvError, parse } from "csv-parse/sync";
import type { Complain } from "./result.js";

export const MAX_RESULTS = 100_000;
export const REQUIRED_COLUMNS: readonly string[] = ["variant", "test", "rate"];

const DELIMITERS = [",", ";", "\t", "|"];
/** Titles, notes and a spreadsheet's `sep=` line may come before the header. */
const HEADER_WITHIN_LINES = 50;
const LONGEST_HEADER = 10_000;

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
      const columns = splitHeader(line.slice(0, LONGEST_HEADER), delimiter);
      const found = REQUIRED_COLUMNS.filter((name) => columns.includes(name)).length;
      if (found > most) [best, most] = [{ line: index + 1, delimiter, columns }, found];
    }
  }
  return best;
}

/** The rows under the header, without blank rows, `#` comments and repeats of the header. */
export function readRows(text: string, header: Header, complain: Complain): Row[] {
  const body = text.split("\n").slice(header.line).join("\n");
  const rows: Row[] = [];
  let nextLine = header.line + 1;
  try {
    parse(body, {
      ...parserOptions(header.delimiter),
      on_record: (record: string[], { lines }) => {
        const cells = record.map(clean);
        if (holdsData(cells, header)) rows.push({ line: nextLine, cells });
        if (rows.length > MAX_RESULTS) throw new RangeError();
        nextLine = header.line + lines + 1;
        return null;
      },
    });
    return rows;
  } catch (error) {
    if (error instanceof CsvError) {
      complain(nextLine, 'a quote is not closed, or text follows it. Write a quote inside a cell as "".');
    } else if (error instanceof RangeError) {
      complain(nextLine, `the table is past the limit of ${MAX_RESULTS} rows. Import a part of it.`);
    } else throw error;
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
