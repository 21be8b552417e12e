import type { ThreadPool } from "../../driver/threads.js";
import type { Experiment } from "../../model/experiment.js";
import type { TestStep } from "../../model/step.js";
import type { StallWatch } from "../../probes/stalls.js";
import type { Pinning } from "../host/cpu-pinning.js";
import type { Examples } from "../inspecting/examples.js";
import type { Slicing } from "../schedules/slicing.js";
import type { Chores } from "./chores.js";
import type { LoadedData } from "./loaded-data.js";

/** What all rounds of a run share. */
export interface RunContext {
  experiment: Experiment;
  threads: ThreadPool;
  pinningOf(step: TestStep): Pinning | null;
  slicing: Slicing;
  data: LoadedData;
  examples: Examples;
  dataDir: string;
  signal: AbortSignal;
}

export interface RoundContext extends RunContext {
  /** From 1; 0 is an unmeasured pass. */
  round: number;
  /** From 0; more if earlier tries were spoilt. Null if a stall does no harm. */
  attempt: number | null;
  stalls: StallWatch;
  chores: Chores;
  /** Shared by the round's variants. */
  seed: string;
  /** Whether the connections of any variant use TLS. */
  anyTls: boolean;
  shuffled<T>(items: readonly T[]): T[];
}
