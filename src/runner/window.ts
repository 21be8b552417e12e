// The measured part of a test: the load moves between the servers that are up, in slices.
import type { RoundContext } from "./context.js";
import type { Trial } from "./trial.js";

/** Neighbours change a shared CPU's speed within milliseconds. Much shorter, and switching takes most of the time. */
const ONE_CLIENT_SLICE_SECONDS = 0.003;
/** Several clients need longer, so that their staggered starts and ends stay a small part of a slice. */
const MANY_CLIENTS_SLICE_SECONDS = 0.02;
const ITERATIONS_PER_SLICE = 4;
/** A variant that is nearly level with the others sits a turn out, rather than run a sliver. */
const SHORTEST_SLICE_SHARE = 0.25;
const WAIT_SAMPLE_MS = 200;
const WAIT_SAMPLES_PER_PROCESS_SCAN = 5;

function sliceSeconds(trials: Trial[], iterationSeconds: number): number {
  const connections = trials[0]?.step.clients.flat().length ?? 1;
  if (connections === 1) return ONE_CLIENT_SLICE_SECONDS;
  return Math.max(MANY_CLIENTS_SLICE_SECONDS, ITERATIONS_PER_SLICE * iterationSeconds);
}

/** Samples the wait events of whichever server has the load, and keeps track of all servers' processes. */
class Sampler {
  loaded: Trial | null = null;
  readonly #trials: Trial[];
  readonly #timer: NodeJS.Timeout;
  #ticks = 0;
  #pending: Promise<void> | null = null;

  constructor(trials: Trial[]) {
    this.#trials = trials;
    this.#timer = setInterval(() => this.#tick(), WAIT_SAMPLE_MS);
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await this.#pending;
  }

  #tick(): void {
    if (++this.#ticks % WAIT_SAMPLES_PER_PROCESS_SCAN === 0) {
      for (const { observer } of this.#trials) observer.watchProcesses();
    }
    // If the server has died, its clients say so.
    this.#pending ??=
      this.loaded?.observer
        .sampleWaits()
        .catch(() => {})
        .finally(() => {
          this.#pending = null;
        }) ?? null;
  }
}

/** `iterationSeconds` is how long an iteration took in warm-up, on the slowest server. */
export async function measureWindow(
  trials: Trial[],
  iterationSeconds: number,
  context: RoundContext,
): Promise<void> {
  const total = trials[0]?.step.seconds ?? Infinity;
  const shared = trials.length > 1;
  const slice = shared ? sliceSeconds(trials, iterationSeconds) : Infinity;
  const unfinished = (): Trial[] =>
    trials.filter((trial) => !trial.failure && !trial.load.spent && trial.load.seconds < total);
  const sampler = new Sampler(trials);
  for (const { observer } of trials) observer.openWindow();
  // Each turn brings every variant's own clock up to the same mark, so one that overran waits for the others.
  for (let turn = 1; unfinished().length > 0 && !context.signal.aborted; turn++) {
    const mark = Math.min(turn * slice, total);
    for (const trial of context.shuffled(unfinished())) {
      const seconds = mark - trial.load.seconds;
      if (mark < total && seconds < slice * SHORTEST_SLICE_SHARE) continue;
      sampler.loaded = trial;
      await trial.attempt(() => trial.measure(seconds, shared));
    }
  }
  for (const { observer } of trials) observer.closeWindow();
  await sampler.stop();
}
