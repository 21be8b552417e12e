import type { ThreadPool } from "../driver/threads.js";
import type { Experiment } from "../model/experiment.js";
import type { HostProbe } from "../probes/host.js";
import type { Pinning } from "./pinning.js";

/** What all rounds of a run share. */
export interface RunContext {
  experiment: Experiment;
  threads: ThreadPool;
  pinning: Pinning | null;
  dataDir: string;
  host: HostProbe;
  signal: AbortSignal;
}

export interface RoundContext extends RunContext {
  /** From 1; 0 is the profiling pass. */
  round: number;
  /** Shared by the round's variants. */
  seed: string;
  /** Whether the connections of any variant use TLS. */
  anyTls: boolean;
  shuffled<T>(items: readonly T[]): T[];
}
