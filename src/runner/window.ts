// The measured part of a test: the load moves between the servers that are up, in slices.
import { Load } from "../driver/load.js";
import { slicesOf, type Turns } from "../driver/turns.js";
import type { RoundContext } from "./context.js";
import type { Trial } from "./trial.js";

/** Neighbours change a shared CPU's speed within milliseconds. Much shorter, and caches stay cold. */
const ONE_CLIENT_SLICE_SECONDS = 0.001;
/** Through the main thread, a switch itself takes most of a millisecond. */
const SLOW_SWITCH_SLICE_SECONDS = 0.003;
/** Several clients need longer, so that their staggered starts and ends stay a small part of a slice. */
const MANY_CLIENTS_SLICE_SECONDS = 0.02;
const ITERATIONS_PER_SLICE = 4;
/** How much of each variant's time a worker runs before it reports back. */
const STRETCH_SECONDS = 0.2;
const WAIT_SAMPLE_MS = 150;
const WAIT_SAMPLES_PER_PROCESS_SCAN = 7;

function sliceSeconds(trials: Trial[], iterationSeconds: number, relayed: boolean): number {
  if (trials.length === 1) return Infinity;
  const connections = trials[0]?.step.clients.flat().length ?? 1;
  if (connections === 1) return relayed ? ONE_CLIENT_SLICE_SECONDS : SLOW_SWITCH_SLICE_SECONDS;
  return Math.max(MANY_CLIENTS_SLICE_SECONDS, ITERATIONS_PER_SLICE * iterationSeconds);
}

/** Samples the wait events of whichever server has the load, and keeps track of all servers' processes. */
class Sampler {
  /** Those that take turns now, and the position of the one that has the load. */
  running: Trial[] = [];
  readonly loaded = new Int32Array(new SharedArrayBuffer(4));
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
      this.running[this.loaded[0] as number]?.observer
        .sampleWaits()
        .catch(() => {})
        .finally(() => {
          this.#pending = null;
        }) ?? null;
  }
}

function clockOf({ failure, load }: Trial): number | null {
  return failure || load.spent ? null : load.seconds;
}

async function switchFromHere(turns: Turns, { running, loaded }: Sampler): Promise<void> {
  for (const [trial, seconds] of slicesOf(turns, running, clockOf)) {
    loaded[0] = running.indexOf(trial);
    await trial.attempt(() => trial.measure(seconds));
  }
}

async function switchInWorker(turns: Turns, { running, loaded }: Sampler, dataDir: string): Promise<void> {
  const entrants = running.map(({ load, observer }) => ({ load, target: observer.meterTarget(dataDir) }));
  const costs = Load.relay(entrants, turns, loaded);
  await Promise.all(
    running.map((trial, index) => trial.attempt(async () => trial.observer.adopt(await costs[index]))),
  );
}

/** `iterationSeconds` is how long an iteration took in warm-up, on the slowest server. */
export async function measureWindow(
  trials: Trial[],
  iterationSeconds: number,
  context: RoundContext,
): Promise<void> {
  const totalSeconds = trials[0]?.step.seconds ?? Infinity;
  const relayed = trials.length > 1 && trials.every(({ load }) => load.mayRelay);
  const slice = sliceSeconds(trials, iterationSeconds, relayed);
  const seed = `${context.seed}/${trials[0]?.step.label}/turns`;
  const count = Math.max(1, Math.ceil(STRETCH_SECONDS / slice));
  const sampler = new Sampler(trials);
  for (const { observer } of trials) observer.openWindow(trials.length > 1);
  for (let first = 1; !context.signal.aborted; first += count) {
    sampler.running = trials.filter((trial) => (clockOf(trial) ?? totalSeconds) < totalSeconds);
    if (sampler.running.length === 0) break;
    const turns = { first, count, sliceSeconds: slice, totalSeconds, seed };
    await (relayed ? switchInWorker(turns, sampler, context.dataDir) : switchFromHere(turns, sampler));
  }
  for (const { observer } of trials) observer.closeWindow();
  await sampler.stop();
}
