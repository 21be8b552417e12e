// Cuts SQL of any size into what psql would send, holding one statement at a time.
import { InputError } from "../../../model/errors.js";
import { countLines, Nesting, sqlToken } from "../../../model/sql-text.js";
import { formatBytes, MB } from "../../../model/units.js";

const LONGEST_STATEMENT = 256 * MB;
const COPY_IN = /^copy\b[\s\S]*\bfrom\s+stdin\b/i;
const END_OF_ROWS = /(?<=^|\n)\\\.(\n|$)/g;

export type Piece = { line: number; text: string } & (
  | { kind: "sql" | "backslash" }
  /** `rows` must be read to its end before the next piece. */
  | { kind: "copy"; rows: AsyncIterable<string> }
);

/** Chunks that end where a line does, with plain newlines. */
async function* wholeLines(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of chunks) {
    const cut = chunk.lastIndexOf("\n") + 1;
    if (cut > 0) yield (rest + chunk.slice(0, cut)).replaceAll("\r\n", "\n");
    rest = cut > 0 ? chunk.slice(cut) : rest + chunk;
    if (rest.length > LONGEST_STATEMENT)
      throw new InputError(`A line is longer than ${formatBytes(LONGEST_STATEMENT)}.`);
  }
  if (rest !== "") yield rest;
}

export class PieceReader {
  /** Where the piece that is being read starts. */
  line = 1;
  readonly #chunks: AsyncGenerator<string>;
  /** What has been read but not yet taken. */
  #text = "";

  constructor(chunks: AsyncIterable<string>) {
    this.#chunks = wholeLines(chunks);
  }

  /** Null at the end. Throws InputError, without a place. */
  async next(): Promise<Piece | null> {
    if (!(await this.#skipBlanks())) return null;
    const { line } = this;
    if (this.#text.startsWith("\\")) return { kind: "backslash", line, text: this.#restOfLine().trim() };
    const text = this.#take(await this.#statementEnd());
    if (!COPY_IN.test(text) || /^copy\s*\(/i.test(text)) return { kind: "sql", line, text };
    this.#restOfLine();
    return { kind: "copy", line, text, rows: this.#rows() };
  }

  async close(): Promise<void> {
    await this.#chunks.return(undefined);
  }

  /** At least doubles the text, so that rescanning a long quote stays linear. */
  async #readMore(): Promise<boolean> {
    const before = this.#text.length;
    if (before > LONGEST_STATEMENT)
      throw new InputError(
        `This statement is longer than ${formatBytes(LONGEST_STATEMENT)}. Is a quote left open?`,
      );
    while (this.#text.length <= 2 * before) {
      const { done, value } = await this.#chunks.next();
      if (done) break;
      this.#text += value;
    }
    return this.#text.length > before;
  }

  #take(length: number): string {
    const taken = this.#text.slice(0, length);
    this.#text = this.#text.slice(length);
    this.line += countLines(taken);
    return taken;
  }

  #restOfLine(): string {
    return this.#take(this.#text.indexOf("\n") + 1 || this.#text.length);
  }

  async #skipBlanks(): Promise<boolean> {
    while (this.#text !== "" || (await this.#readMore())) {
      const { kind, end } = sqlToken(this.#text, 0);
      if (kind === "space" || kind === "comment" || this.#text.startsWith(";")) this.#take(end);
      else if (kind !== "open" || !(await this.#readMore())) return true;
    }
    return false;
  }

  async #statementEnd(): Promise<number> {
    const nesting = new Nesting();
    let at = 0;
    while (at < this.#text.length || (await this.#readMore())) {
      const { kind, end } = sqlToken(this.#text, at);
      if (kind === "open") {
        if (await this.#readMore()) continue;
        throw new InputError("A quote or comment in this statement never ends. Is the file cut short?");
      }
      const token = this.#text.slice(at, end);
      if (token === "\\") return at;
      if (token === ";" && !nesting.isOpen) return end;
      nesting.take(kind, token);
      at = end;
    }
    return at;
  }

  async *#rows(): AsyncGenerator<string> {
    while (this.#text !== "" || (await this.#readMore())) {
      END_OF_ROWS.lastIndex = 0;
      const end = END_OF_ROWS.exec(this.#text)?.index;
      if (end !== 0) yield this.#take(end ?? this.#text.length);
      if (end === undefined) continue;
      this.#restOfLine();
      return;
    }
    throw new InputError("The rows of a COPY do not end with a line of \\. Is the file cut short?");
  }
}
