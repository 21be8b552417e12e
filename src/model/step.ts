import type { Client, Value } from "./statement.js";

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

/** Vacuums and analyzes the tables at once, checkpoints, and idles until `seconds` have passed in all. */
export interface SettleStep {
  kind: "settle";
  label: string;
  tables: string[];
  seconds: number;
}

export interface TestStep {
  kind: "test";
  /** The test's name. */
  label: string;
  /** Warm steps, and steps that run only because a chosen one needs them, give no sample. */
  measured: boolean;
  clients: Client[];
  warmupSeconds: number;
  /** Null: until every stream has reached its limit. */
  seconds: number | null;
  /** After the measured time, bring every variant to the same number of iterations. */
  evenAging?: boolean;
  /** The step suits one CPU, so client and backend may share it. */
  pinnable?: boolean;
  /** Report the rate of one client, not the sum. */
  ratePerClient?: boolean;
  /** Rows per second that the paced streams should write, over all clients. */
  targetWriteRate?: number;
  /** Tables whose row count must afterwards agree with the confirmed inserts and deletes. */
  countedTables?: string[];
}

export type Step = SqlStep | LoadStep | SettleStep | TestStep;
