// One SQL statement of a script: where it ends, what it does, and where it may name variables.
import { InputError } from "../../model/errors.js";
import type { Reference, SqlCommand } from "../../model/script.js";
import { redact } from "../../model/secrets.js";
import { matchAt, Nesting, sqlToken } from "../../model/sql-text.js";

export const VARIABLE_NAME = /^[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*$/;
/** A run of colons, as in a cast, names nothing. */
const COLONS = /:(?::+|([A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*))?/y;
const LONGEST_SUMMARY = 48;

export interface ScannedStatement extends Pick<SqlCommand, "parts" | "compound" | "effect"> {
  /** Its start, on one line. */
  summary: string;
  /** The offset after it. */
  end: number;
}

function effectOf(words: string[]): SqlCommand["effect"] {
  const [first = ""] = words;
  const write = words.find(
    (word, index) =>
      /^(insert|update|delete|merge)$/.test(word) &&
      (index === 0 || first === "with") &&
      !/^(for|key)$/.test(words[index - 1] ?? ""),
  );
  if (write) return write === "merge" ? "update" : (write as SqlCommand["effect"]);
  return /^(select|with|values|table|show|fetch)$/.test(first) ? "query" : "other";
}

class Parts {
  readonly list: (string | Reference)[] = [];

  text(text: string): void {
    const last = this.list.at(-1);
    if (typeof last === "string") this.list[this.list.length - 1] = last + text;
    else this.list.push(text);
  }

  /** Takes the colons at this offset, with any name. Returns their length. */
  colons(text: string, at: number, place: Omit<Reference, "variable">): number {
    const found = matchAt(COLONS, text, at) as string;
    if (found.endsWith(":")) this.text(found);
    else this.list.push({ variable: found.slice(1), ...place });
    return found.length;
  }

  /** pgbench replaces variables within quotes too. */
  quoted(text: string): void {
    let at = 0;
    for (let colon = text.indexOf(":"); colon >= 0; colon = text.indexOf(":", at)) {
      this.text(text.slice(at, colon));
      at = colon + this.colons(text, colon, { quoted: true, optional: true });
    }
    this.text(text.slice(at));
  }
}

function summarise(sql: string): string {
  const line = redact(sql.slice(0, 20 * LONGEST_SUMMARY).replace(/\s+/g, " ")).trim();
  const safe = line.replace(/(\b(?:password|identified by) +)'.*/i, "$1'***'");
  const characters = [...safe];
  return characters.length > LONGEST_SUMMARY
    ? `${characters.slice(0, LONGEST_SUMMARY - 3).join("")}...`
    : safe;
}

/** Reads up to a semicolon, a backslash command or the end of the text. Throws InputError, without a place. */
export function scanStatement(text: string, start: number): ScannedStatement {
  const parts = new Parts();
  const statements: string[][] = [[]];
  let nesting = new Nesting();
  let brackets = 0;
  let bare = "";
  let at = start;
  while (at < text.length) {
    let { kind, end } = sqlToken(text, at);
    const token = text.slice(at, end);
    if (kind === "open") throw new InputError("A quote or comment in this statement never ends. Close it.");
    if (token === ";" && !nesting.isOpen) break;
    if (token === "\\") {
      const escaped = text.charAt(end++);
      if (escaped !== ";" && escaped !== ":") break;
      // pgbench drops the backslash before it looks for variables, so it does not protect a colon.
      if (escaped === ":") end--;
      else {
        parts.text(";");
        bare += ";";
        statements.push([]);
        nesting = new Nesting();
      }
    } else {
      // In an array slice, a[1:n], the name may be a column's.
      if (token === ":") end = at + parts.colons(text, at, { quoted: false, optional: brackets > 0 });
      else if (kind === "quoted") parts.quoted(token);
      else parts.text(token);
      bare += kind === "comment" ? " " : text.slice(at, end);
      if (kind === "word") statements.at(-1)?.push(token.toLowerCase());
      brackets += token === "[" ? 1 : token === "]" ? -1 : 0;
      nesting.take(kind, token);
    }
    at = end;
  }
  if (nesting.isOpen)
    throw new InputError("A parenthesis or BEGIN ATOMIC in this statement is never closed.");
  if (statements.some((words) => words[0] === "copy" && words.some((word) => /^std(in|out)$/.test(word))))
    throw new InputError("A script cannot COPY from or to the client. Load the data with --setup.");
  const effects = statements.map(effectOf);
  return {
    parts: parts.list,
    compound: statements.filter((words) => words.length > 0).length > 1,
    effect:
      effects.find((kind) => kind !== "query" && kind !== "other") ??
      effects.find((kind) => kind === "query") ??
      "other",
    summary: summarise(bare),
    end: at,
  };
}
