// What the main thread and the workers say to each other. All times are `clock()` milliseconds.
import type { Endpoint } from "../model/engine.js";
import type { SentStatement } from "../model/inspector.js";
import type { Latency } from "../model/latency.js";
import type { Reads, Series, StatementTotals } from "../model/sample.js";
import type { Client } from "../model/statement.js";
import type { MeterTarget, SliceCosts } from "../probes/slice-meter.js";
import type { FailureReport } from "./failure.js";
import type { Marks } from "./values.js";

export interface AssignedClient {
  /** From 0, over all threads. */
  index: number;
  streams: Client;
  /** When each stream sent the statement that it is waiting for, or 0. The main thread watches it. */
  sentAt: Float64Array;
  /** Each stream's present session on the server, or 0. */
  sessionIds: Float64Array;
}

export interface OpenRequest {
  endpoint: Endpoint;
  engineFolder: string;
  /** Set for every variant if one is a server that rqps cannot stop. Links then block only where they can be severed. */
  anyAttached?: boolean;
  /** Set for every variant if one uses TLS. For all alike, no link then blocks, and timed logins go through the library. */
  anyTls?: boolean;
  clients: AssignedClient[];
  clientCount: number;
  /** Over all threads. */
  connections: number;
  seed: string;
  /** The step's measured time; null if it is bounded by work. */
  stepMs: number | null;
  /** Anyone sets it to make all threads finish their iterations and start no more. */
  halt: Int32Array;
  /** The main thread sets it to make every link fail. */
  severed: Int32Array;
  /** Iterations per second over all clients, if they start at a fixed rate. */
  arrivalRate: number | null;
  /** The seed that all rounds share. */
  runSeed: string;
}

/** Warm-up may use this much of a stream's limit, so that most of it is left to measure. */
export const WARMUP_SHARE = 0.2;

/** Which of the iterations that begin now count. `first`: only that of a connection that has none yet. */
export type Recording = "none" | "first" | "all";

/**
 * `in-flight`: at the deadline, with statements under way. `whole`: once the iterations that began before
 * the deadline have ended, and each connection has had one. `drain`: as `whole`, but none begins.
 */
export type Ending = "in-flight" | "whole" | "drain";

export interface Slice {
  /** Null: when the thread gets to it. */
  start: number | null;
  lengthMs: number;
  /** The variant's own clock at the start. */
  elapsedMs: number;
  /** How long that clock has stood still just before. */
  pausedMs: number;
  record: Recording;
  ending: Ending;
  /** The share of each stream's limit that it may reach. */
  limitShare: number;
  /** By client: the iterations, over the connection's life, at which to stop. */
  targets: number[] | null;
  /** Makes scripts draw from this seed and log their replies. */
  readSeed?: string;
}

/** Of the statements in flight. */
export interface Ages {
  sumMs: number;
  sumOfSquares: number;
}

export interface SliceOutcome {
  /** From its start to the end of its last iteration, or at a fixed rate to its deadline. */
  workedMs: number;
  /** By the thread's clients, over the life of their first stream. */
  iterations: number[];
  /** Whether every stream has reached its limit or target, or the clients were halted. */
  spent: boolean;
  /** `Ledger.spanMs` so far. */
  spanMs: number;
  /** Whether any connection `owes` the rate an iteration. */
  owing: boolean;
  ages: Ages;
  /** Of those in flight. */
  oldestIterationMs: number;
}

/** What a variant's window is to cover. Times are on its own clock. */
export interface WindowPlan {
  fromSeconds: number;
  toSeconds: number;
  connections: number;
  /** `closed`: flat out for a time. `paced`: at a fixed rate. `bounded`: until the work is done. */
  loop: "closed" | "paced" | "bounded";
  /** Whether several connections work unmeasured until they have spread out. */
  leadsIn: boolean;
  /** How long it takes turns unmeasured before its time begins. */
  unmeasuredMs: number;
  reconnects: boolean;
  target: MeterTarget;
}

export interface WindowOutcome extends Pick<SliceOutcome, "spanMs" | "spent" | "iterations"> {
  clockSeconds: number;
  /** How many times it was given the machine. */
  slices: number;
  /** Readings of the wall clock beside its own, from its start to its end. */
  anchors: { epochMs: number; seconds: number }[];
  costs: SliceCosts;
  failure: FailureReport | undefined;
}

export interface Turns {
  /** On each variant's own clock. */
  sliceSeconds: number;
  seed: string;
}

/** Turns that one worker takes by itself. */
export interface Relay {
  turns: Turns;
  windows: { loadId: number; plan: WindowPlan }[];
  /** One slot: the position of the window that has the load. */
  loaded: Int32Array;
}

export interface Totals {
  ops: number;
  retries: Record<string, number>;
  latency: Latency | null;
  statements: StatementTotals[];
  series: Series[];
  /** Of the first client. */
  marks: Marks;
  /** What the first client's script logged. */
  logged?: { reads: Reads[]; sent: SentStatement[] };
}

/** The id names a load, of which each thread has its share. */
export interface WorkerCalls {
  threadId(loadId: number): number | null;
  open(loadId: number, request: OpenRequest): Promise<void>;
  run(loadId: number, slice: Slice): Promise<SliceOutcome>;
  relay(loadId: number, relay: Relay): Promise<WindowOutcome[]>;
  execute(loadId: number, sql: string): Promise<void>;
  collect(loadId: number): Totals;
  sever(loadId: number): void;
  close(loadId: number): void;
}

export interface Call {
  id: number;
  method: keyof WorkerCalls;
  loadId: number;
  argument: unknown;
}

export type Answer = { id: number; value: unknown } | ({ id: number } & FailureReport);
