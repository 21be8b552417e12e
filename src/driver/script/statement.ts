import type { ExampleStatement } from "../../model/engine.js";
import type { Protocol, SqlCommand } from "../../model/script.js";
import type { Statement } from "../../model/statement.js";
import type { Encoder, SqlPart, Wire } from "../../model/wire.js";
import type { ReadyStatement, Tally } from "../program.js";
import { type Cell, MOST_NUMBER_BYTES, TEXT, UNSET, type Variables } from "./cell.js";
import { unsetError } from "./evaluate.js";

const MOST_BYTES_PER_CHARACTER = 3;

/** One use of a variable, with the room that the encoder has for it. */
class Slot {
  readonly text = false;
  readonly constant = false;
  maxBytes: number;

  constructor(
    readonly name: string,
    readonly cell: Cell,
    readonly optional: boolean,
  ) {
    this.maxBytes = MOST_NUMBER_BYTES + (optional ? Buffer.byteLength(name) : 0);
  }

  write(buffer: Buffer, at: number): number {
    return this.cell.type === UNSET ? at + buffer.write(this.toString(), at) : this.cell.write(buffer, at);
  }

  toString(): string {
    return this.cell.type === UNSET ? `:${this.name}` : this.cell.toString();
  }
}

export interface Connection {
  wire: Wire;
  protocol: Protocol;
  variables: Variables;
  tallyOf(statement: Statement): Tally;
}

/** A script's statement on one connection. Like pgbench, it is prepared only when it first runs. */
export class ScriptStatement implements ReadyStatement {
  readonly statement: Statement;
  readonly tally: Tally;
  readonly command: SqlCommand;
  encoder: Encoder;

  readonly #connection: Connection;
  readonly #id: number;
  readonly #parts: (string | Slot)[];
  readonly #slots: Slot[];
  #unprepared: boolean;

  /** `id` is unique on the connection. */
  constructor(command: SqlCommand, id: number, connection: Connection) {
    const { label, effect, parts } = command;
    const protocol = connection.protocol === "simple" ? "literal" : "prepared";
    this.statement = { label, kind: effect, sql: [], protocol, ops: 0, rows: { min: 0, max: Infinity } };
    this.tally = connection.tallyOf(this.statement);
    this.command = command;
    this.#connection = connection;
    this.#id = id;
    this.#parts = parts.map((part) =>
      typeof part === "string"
        ? part
        : new Slot(part.variable, connection.variables.cell(part.variable), part.optional),
    );
    this.#slots = this.#parts.filter((part) => typeof part !== "string");
    this.#unprepared = connection.protocol === "prepared";
    this.encoder = this.#newEncoder();
  }

  /** Call before each execution. Checks that every variable has a value, and room for it. */
  makeReady(): void {
    let outgrown = false;
    for (const slot of this.#slots) {
      const { type, text } = slot.cell;
      if (type === UNSET && !slot.optional) throw unsetError(slot.name);
      if (type !== TEXT || text.length * MOST_BYTES_PER_CHARACTER <= slot.maxBytes) continue;
      slot.maxBytes = 2 * text.length * MOST_BYTES_PER_CHARACTER;
      outgrown = true;
    }
    if (outgrown) this.encoder = this.#newEncoder();
  }

  succeeded(): void {
    if (!this.#unprepared) return;
    this.#unprepared = false;
    this.encoder = this.#newEncoder();
  }

  /** With the values that the variables have now. Null if explaining it would also run a part of it. */
  example(): ExampleStatement | null {
    const joined = this.command.compound || this.#slots.some((slot) => String(slot).includes(";"));
    if (joined || this.command.effect === "other") return null;
    const pieces = [""];
    const parameters: string[] = [];
    for (const part of this.#parts) {
      if (typeof part === "string" || this.#connection.protocol === "simple")
        pieces[pieces.length - 1] += String(part);
      else {
        parameters.push(String(part));
        pieces.push("");
      }
    }
    const protocol = this.#connection.protocol;
    return { label: this.command.label, setup: [], pieces, parameters, protocol };
  }

  #newEncoder(): Encoder {
    const { wire, protocol } = this.#connection;
    const parts: SqlPart[] = this.#parts;
    if (protocol === "simple" || !wire.untyped) return wire.literal(parts);
    return protocol === "extended"
      ? wire.untyped(parts, null, true)
      : wire.untyped(parts, this.#id, this.#unprepared);
  }
}
