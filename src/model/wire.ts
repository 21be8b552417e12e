// The seam between the driver's timed loop and an engine's protocol. Nothing here allocates per statement.
import type { Socket } from "node:net";
import type { Endpoint } from "./endpoint.js";

/** Draws a value and writes it as ASCII, without quotes. */
export interface ValueWriter {
  readonly maxBytes: number;
  /** Text needs quotes in SQL, but never escaping. */
  readonly text: boolean;
  /** Whether every draw is the same, so that it can be encoded ahead. */
  readonly constant: boolean;
  /** Returns the offset after the value. */
  write(buffer: Buffer, at: number): number;
}

export type SqlPart = string | ValueWriter;

/** One statement's message, encoded ahead but for its values. */
export interface Encoder {
  readonly buffer: Buffer;
  /** Draws fresh values into `buffer` and returns the message's length. */
  encode(): number;
}

/** Is told of each result in a captured reply. Values are text. */
export interface ResultListener {
  columns(names: string[]): void;
  row(values: (string | null)[]): void;
  /** Also after a statement that has no columns. */
  end(): void;
}

/** Follows the reply to one message, however it is cut into chunks. */
export interface ReplyScanner {
  /** Rows returned, or else affected. */
  readonly rows: number;
  readonly errorCode: string | null;
  readonly errorMessage: string;
  readonly inTransaction: boolean;
  /** The last row's text values, if the reply was captured. */
  readonly row: (string | null)[];
  listener?: ResultListener;
  /** Only where there are pipelines. Makes the next `expect` await the replies to this many `sync` messages, as one. */
  pipelined?(syncs: number): void;
  /** Call before sending. Capturing allocates, so it is only for replies whose values are needed. */
  expect(capture: boolean): void;
  /** Returns true when the reply is complete. */
  scan(chunk: Buffer, length: number): boolean;
}

/** Preparing a statement, where that is a round trip of its own. */
export interface Preparation {
  request: Encoder;
  /** Call on its reply. Gives what makes the statement's encoder, which is needed anew when a value outgrows it. */
  confirmed(): (parts: SqlPart[]) => Encoder;
}

/** SQL with all its values: in the text, or as parameters without types. */
export interface WholeStatement {
  sql: string;
  parameters?: (string | null)[];
  /** Its id on the connection, if it is prepared only once. */
  preparedAs?: number;
}

/** `prepares`: a statement with an id has not been sent on this connection yet. */
export function encodeWhole(wire: Wire, statement: WholeStatement, prepares: boolean): Encoder {
  return (statement.parameters && wire.bound?.(statement, prepares)) || wire.literal([statement.sql]);
}

export interface Wire {
  /** Connects the socket and logs in. Resolves with the server's id for the session, after handing over any TLS layer. */
  handshake(endpoint: Endpoint, socket: Socket, onSecure: (secure: Socket) => void): Promise<number>;
  /** As `handshake`, at the least cost to the client, for tests that time logins without TLS. */
  quickHandshake?: Wire["handshake"];
  /** Whether both give the same session on a server that rqps started, so that any test there may take the quick one. */
  loginsAreAlike?: boolean;
  newScanner(): ReplyScanner;
  /** `input` is for a statement that reads from the client, where the engine has one. */
  literal(parts: SqlPart[], input?: string): Encoder;
  /**
   * `id` is unique on the connection. `request` sends a message and rejects if the reply, which `scanner` follows,
   * is an error. `isRead`: its replies will be captured, so their values must read as text.
   */
  prepare(
    parts: SqlPart[],
    id: number,
    request: (message: Buffer) => Promise<void>,
    scanner: ReplyScanner,
    isRead?: boolean,
  ): Promise<Encoder>;
  /** In place of `untyped`, to prepare within the timed loop. Null for a statement that must go as text. */
  prepareApart?(parts: SqlPart[], scanner: ReplyScanner): Preparation | null;
  /**
   * As pgbench sends a statement, with untyped parameters and results as text.
   * A null `id` is the unnamed statement. With `parse`, each message prepares it afresh before it runs.
   */
  untyped?(parts: SqlPart[], id: number | null, parse: boolean): Encoder;
  /** Only where logs have parameters. See `encodeWhole`. */
  bound?(statement: WholeStatement, prepares: boolean): Encoder;
  /** What each `untyped` message ends with, and a pipeline sends only once. */
  sync?: Buffer;
  /** The message that ends a session. */
  goodbye: Buffer;
  /** Errors that mean "roll back and try again". */
  retryCodes: readonly string[];
  /** Those of them that another transaction caused, and no fault of the statement. */
  conflictCodes: readonly string[];
  /** The errors of the server's own time limits. */
  timeoutCodes: readonly string[];
  /** Asks the server to cancel what these sessions are running. */
  cancel(endpoint: Endpoint, sessionIds: number[]): Promise<void>;
}
