// What a suite's program is, and what the session gives it. It runs in the client's threads.
import type { SentStatement } from "../model/inspector.js";
import type { Outcomes, Reads } from "../model/sample.js";
import type { Statement, Value } from "../model/statement.js";
import type { Encoder, ReplyScanner, SqlPart, ValueWriter, Wire } from "../model/wire.js";
import type { Random } from "./random.js";
import { LatencyRecorder } from "./recorders.js";

/** Totals of the statements that share a label, over a thread's connections. */
export interface Tally {
  kind: Statement["kind"];
  rows: number;
  latency: LatencyRecorder;
  outcomes?: Outcomes;
}

/** For a round trip that no sample lists. */
export function unlistedTally(): Tally {
  return { kind: "other", rows: 0, latency: new LatencyRecorder() };
}

/** A statement made ready on one connection. */
export interface ReadyStatement {
  statement: Omit<Statement, "sql">;
  encoder: Encoder;
  tally: Tally;
}

/** Given the last reply, the next statement. Nothing in `restart` or `next` may wait. */
export interface Program {
  /** Draws what a new iteration is. A retry keeps it, so that conflicts do not change the mix. */
  choose?(): void;
  /** Begins an attempt at the iteration. */
  restart(): void;
  /** Null at a pause, or once the iteration is over. */
  next(): ReadyStatement | null;
  /** Whether the reply to the statement that `next` gave must be kept, as the scanner's `row`. A prepared one needs `isRead`. */
  readonly captures?: boolean;
  /** Once `next` has given null: how long to wait before asking again, or below 0 if the iteration is over. */
  readonly pauseMs?: number;
  /** Must be true if it ever pauses, or an iteration may send nothing. */
  readonly mayPause?: boolean;
  /** What an iteration counts for, besides its statements' own operations. */
  readonly ops?: number;
  /** The kind of transaction that this iteration is. Each kind gets a latency histogram of its own. */
  readonly transaction?: string;
  /** Once a `transaction` is over: whether it rolled back on purpose. */
  readonly rolledBack?: boolean;
  /** Narrows the engine's errors after which an iteration is tried again. */
  retries?(code: string): boolean;
  /** For one iteration, if not the usual number. */
  readonly mostRetries?: number;
  /** Asked after any error. If true, the statement counts for nothing, and the iteration goes on. */
  survives?(): boolean;
  /** In place of the server's message for what was last sent. */
  describeError?(code: string, message: string): string;
  /** While it is on, replies go to `log`. */
  logging?: boolean;
  readonly log?: { reads: Reads[]; sent: SentStatement[] };
}

/** A statement whose values may also be the program's own. */
export type ProgramStatement = Omit<Statement, "sql"> & {
  sql: (SqlPart | Value)[];
  /** The program captures its replies, whose values are then text on every engine and protocol. */
  isRead?: boolean;
};

export interface ProgramKit {
  wire: Wire;
  /** Holds the last reply. */
  scanner: ReplyScanner;
  random: Random;
  /** From 0. */
  client: number;
  /** The same for all clients, variants and rounds. */
  runSeed: string;
  tallyOf(statement: Pick<Statement, "label" | "kind">): Tally;
  /** Encodes it ahead, and prepares it on the server if its protocol says so. */
  ready(statement: ProgramStatement): Promise<ReadyStatement>;
  /** A value that is asked for at each execution: a whole number from 0. */
  integer(get: () => number): ValueWriter;
  /** The same for ASCII text that needs no escaping. */
  text(maxLength: number, get: () => string): ValueWriter;
  /** Untimed. Returns the last row. */
  query(sql: string): Promise<(string | null)[]>;
}

/** What the module of a stream's `program` exports. */
export interface ProgramModule<Input = unknown> {
  makeProgram(input: Input, kit: ProgramKit): Promise<Program>;
}
