export type DecimalMark = "." | ",";

function pattern(decimal: string, group: string): RegExp {
  // Groups of two are Indian: 13,65,188.
  const grouped = `[1-9]\\d{0,2}([${group} \\u00a0\\u202f'’_])(?:\\d{2,3}\\1)*\\d{3}`;
  return new RegExp(
    `^[+-]?(?:${grouped}|\\d+|(?=[${decimal}]\\d))(?:[${decimal}]\\d*)?(?:e[+-]?\\d+)?$`,
    "i",
  );
}

const PATTERNS: Record<DecimalMark, RegExp> = { ".": pattern(".", ","), ",": pattern(",", ".") };
const LONGEST_NUMBER = 50;

/** Null unless the text is a finite number with this decimal mark, with or without thousands separators. */
export function parseNumber(text: string, mark: DecimalMark): number | null {
  if (text.length > LONGEST_NUMBER || !PATTERNS[mark].test(text)) return null;
  const value = Number(text.replace(mark === "." ? /[^\d.e+-]/gi : /[^\d,e+-]/gi, "").replace(",", "."));
  return Number.isFinite(value) ? value : null;
}

/** As in "1,234": a number with either decimal mark, but not the same one. */
export function isAmbiguous(text: string): boolean {
  const [point, comma] = [parseNumber(text, "."), parseNumber(text, ",")];
  return point !== null && comma !== null && point !== comma;
}

/** The mark that most of a column's cells prove or, without proof, that the delimiter implies. */
export function findDecimalMark(cells: readonly string[], delimiter: string): DecimalMark | null {
  const readable = (mark: DecimalMark): number =>
    cells.filter((cell) => parseNumber(cell, mark) !== null).length;
  const lead = readable(".") - readable(",");
  if (lead !== 0) return lead > 0 ? "." : ",";
  const ambiguous = cells.filter(isAmbiguous);
  if (ambiguous.length === 0) return ".";
  if (delimiter === ";" || ambiguous.some((cell) => cell.includes(","))) return null;
  // Tabs imply no locale, but a column with three decimals throughout is what printf writes.
  return delimiter === "," || ambiguous.length === cells.length ? "." : null;
}
