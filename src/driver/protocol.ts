// What the main thread and the workers say to each other. All times are `clock()` milliseconds.
import type { Endpoint, ExampleStatement } from "../model/engine.js";
import type { Latency } from "../model/latency.js";
import type { Reads, Series, StatementTotals } from "../model/sample.js";
import type { Client } from "../model/statement.js";
import type { MeterTarget, SliceCosts } from "../probes/slice-meter.js";
import type { FailureReport } from "./failure.js";
import type { Turns } from "./turns.js";
import type { Marks } from "./values.js";

export interface AssignedClient {
  /** From 0, over all threads. */
  index: number;
  streams: Client;
  /** When each stream sent the statement that it is waiting for, or 0. The main thread watches it. */
  sentAt: Float64Array;
  /** One slot: the present session of a client that reconnects, or 0. */
  sessionId: Float64Array;
}

export interface OpenRequest {
  endpoint: Endpoint;
  /**
   * Set for every variant of a run in which one is a server that rqps cannot stop. Links then stay on the
   * event loop, where they can be severed and can carry TLS.
   */
  remote?: boolean;
  /** Set for every variant if one uses TLS. Timed logins then go through the driver library, for all alike. */
  anyTls?: boolean;
  clients: AssignedClient[];
  clientCount: number;
  seed: string;
  /** The step's measured time; null if it is bounded by work. */
  stepMs: number | null;
  /** Anyone sets it to end the current slice for all threads. */
  halt: Int32Array;
  /** Iterations per second over all clients, if they start at a fixed rate. */
  arrivalRate: number | null;
  /** The seed that all rounds share. */
  runSeed: string;
}

export interface Opened {
  /** By client, then stream. */
  sessionIds: number[][];
}

export interface Slice {
  /** When the main thread began it. */
  start: number;
  deadline: number;
  /** The variant's own clock at the start. */
  elapsedMs: number;
  record: boolean;
  /** The share of each stream's limit that it may reach. */
  limitShare: number;
  /** By client: the iterations, over the connection's life, at which to stop. */
  targets: number[] | null;
  /** One slot, for `WaitingTurn.holding`. */
  holding: Int32Array;
  /** Makes scripts draw from this seed and log their replies. */
  readSeed?: string;
}

export interface SliceOutcome {
  start: number;
  end: number;
  /** When the last iteration that counts for the rate ended. */
  headlineEnd: number;
  /** By the thread's clients, over the life of their first stream. */
  iterations: number[];
  /** Whether every stream has reached its limit or target. */
  spent: boolean;
}

/** One variant in a relay. */
export interface Leg {
  lane: number;
  /** Its own clock so far. */
  seconds: number;
  /** False if the step is bounded by work. */
  timed: boolean;
  halt: Int32Array;
  holding: Int32Array;
  target: MeterTarget;
}

/** Turns that one worker takes by itself. */
export interface Relay {
  turns: Turns;
  legs: Leg[];
  /** One slot: the position of the leg that has the load. */
  loaded: Int32Array;
}

export interface LegOutcome {
  seconds: number;
  spent: boolean;
  /** As in `SliceOutcome`; absent if it had no slice. */
  iterations?: number[];
  /** Over all relays of the lane. */
  costs: SliceCosts;
  failure?: FailureReport;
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
  logged?: { reads: Reads[]; examples: ExampleStatement[] };
}

/** A lane is a thread's share of one step on one server. */
export interface WorkerCalls {
  threadId(lane: number): number | null;
  open(lane: number, request: OpenRequest): Promise<Opened>;
  run(lane: number, slice: Slice): Promise<SliceOutcome>;
  relay(lane: number, relay: Relay): Promise<LegOutcome[]>;
  execute(lane: number, sql: string): Promise<void>;
  collect(lane: number): Totals;
  sever(lane: number): void;
  close(lane: number): void;
}

export interface Call {
  id: number;
  method: keyof WorkerCalls;
  lane: number;
  argument: unknown;
}

export type Answer = { id: number; value: unknown } | ({ id: number } & FailureReport);
