import type { Rehearsed, Stage } from "./rehearsal.js";
import type { MeasuredSample } from "./sample.js";
import type { Client, StatementKind, Value } from "./statement.js";

/** Untimed SQL, such as creating a table. */
export interface SqlStep {
  kind: "sql";
  label: string;
  statements: string[];
}

/** Bulk-loads seeded rows. */
export interface LoadStep {
  kind: "load";
  label: string;
  table: string;
  rows: number;
  columns: Record<string, Value>;
}

/** Bulk-loads rows that the suite writes itself. */
export interface CopyStep {
  kind: "copy";
  label: string;
  table: string;
  columns: string[];
  /** Tab-separated text, a line per row, with \N for NULL and nothing that needs escaping. */
  chunks(seed: string): Iterable<Uint8Array>;
}

/** Runs the user's set-up SQL or dump. */
export interface RestoreStep {
  kind: "restore";
  label: string;
  /** Among the set-up files. */
  index: number;
}

/** Among a settle step's tables, stands for all that the database has. Only for servers that rqps starts. */
export const EVERY_TABLE = "";

/** Vacuums and analyzes the tables at once, checkpoints, and idles until `seconds` have passed in all. */
export interface SettleStep {
  kind: "settle";
  label: string;
  tables: string[];
  seconds: number;
}

/** Rows of which there must be none, unless they follow the writes. */
export interface Check {
  /** What they are, in the plural. */
  label: string;
  /** Each is a query from after its FROM, such as a table's name. Their rows add up. */
  from: string[];
  /** Their number must move by the confirmed inserts and deletes. Only for steps that record every iteration. */
  followsWrites?: boolean;
}

export interface TestStep {
  kind: "test";
  /** The test's name. */
  label: string;
  /** Warm steps, and steps that run only because a chosen one needs them, give no sample. */
  measured: boolean;
  /** Why this server cannot run it, such as "needs Postgres 15". No variant then does, and reports list it. */
  cannotRun?: string;
  /** What it writes is scratch: no other test reads it, and the size of the data says nothing of it. */
  standsAlone?: boolean;
  clients: Client[];
  warmupSeconds: number;
  /** Null: until every stream has reached its limit. */
  seconds: number | null;
  /** After the measured time, bring every variant to the same number of iterations, unless a script wrote nothing. */
  evenAging?: boolean;
  /** The first connection suits one CPU, so the client and its backend may share it. */
  pinnable?: boolean;
  /** For one client: SQL that undoes its iterations, so many at a time. Neither clock nor counters include it. */
  reset?: { everyIterations: number; statements: string[] };
  /** Iterations start at this fixed rate per second, over all clients, and latency counts from each intended start. */
  arrivalRate?: number;
  /** Finds out what the clients can run. Its SQL has values that no message may show. */
  rehearse?(stage: Stage): Promise<Rehearsed>;
  /** Its own figures, which join the sample or replace the usual ones. */
  summarise?(sample: MeasuredSample, clockSeconds: number): Partial<MeasuredSample>;
  /** Untimed, once the clients have left. One that does not hold fails the sample. */
  checks?: Check[];
}

export type Step = SqlStep | LoadStep | CopyStep | RestoreStep | SettleStep | TestStep;

export function mayWrite(step: Step): boolean {
  if (step.kind !== "test" || step.standsAlone) return false;
  if (step.rehearse) return true;
  // What a program sends is not known ahead, and any function that it calls may write.
  if (step.clients.flat().some((stream) => stream.program)) return true;
  const statements = step.clients.flat().flatMap((stream) => stream.iteration.flat(2));
  return statements.some(({ kind }) => kind !== "query" && kind !== "other");
}

/** Whether it has one connection, which works as fast as it can for a set time. */
export function runsFlatOutAlone({ clients, seconds, arrivalRate }: TestStep): boolean {
  return clients.flat().length === 1 && seconds !== null && !arrivalRate;
}

/** Keeps a product that is whole but for rounding from counting as one more. */
const ROUNDING = 1e-9;

/** The time that evenly spaced iterations stand for: the step's, rounded up to whole intervals. */
export function pacedSeconds(pace: number, stepSeconds: number): number {
  return Math.ceil(stepSeconds * pace - ROUNDING) / pace;
}

export function rowsOf(statements: MeasuredSample["statements"], kind: StatementKind): number {
  return statements.reduce((sum, totals) => sum + (totals.kind === kind ? totals.rows : 0), 0);
}
