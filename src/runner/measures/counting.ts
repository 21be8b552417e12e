// Counts the server's instructions over the same seeded iterations on every variant. No clock decides anything.
import type { Load } from "../../driver/load.js";
import { INSTRUCTIONS, INSTRUCTIONS_PER_SECOND } from "../../model/measure.js";
import type { Sample } from "../../model/sample.js";
import type { TestStep } from "../../model/step.js";
import { addCounts, type Callgrind, type FunctionCounts, findCallgrind } from "../../probes/callgrind.js";
import type { Workspace } from "../host/workspace.js";
import type { RoundContext } from "../measuring/context.js";
import type { LiveVariant } from "../measuring/live-variant.js";
import type { Figures, Trial } from "../measuring/trial.js";
import { EXECUTIONS_TO_SETTLE, iterationsToSettle } from "../measuring/warm-up.js";
import { CountedServer } from "./counted-server.js";
import type { Method } from "./method.js";

/** Of the counted iterations, so many more come first, to fill the session's caches. */
const WARMUP_SHARE = 0.2;
/** A function with less than this part of a sample is stored only in its total. */
const LEAST_STORED_SHARE = 1e-4;
/** For the forecast: translating a new session's code, and running the instructions of one second of `--duration`. */
const SESSION_SECONDS = 2;
const SECONDS_PER_SECOND = 5;

function totalOf(counts: FunctionCounts): number {
  return [...counts.values()].reduce((sum, count) => sum + count, 0);
}

function done(load: Load): number {
  return load.iterations[0] ?? 0;
}

/** Runs unrecorded until so many more iterations are done, or the stream's limit allows no more. */
async function warm(load: Load, iterations: number): Promise<void> {
  const target = done(load) + iterations;
  for (let before = -1; done(load) > before && done(load) < target; ) {
    before = done(load);
    await load.warm(Infinity, [target]);
  }
}

function figuresOf(counts: FunctionCounts): Figures {
  const total = totalOf(counts);
  const functions = [...counts].filter(([, count]) => count >= LEAST_STORED_SHARE * total);
  return async ({ ops }) => ({
    rate: (ops / total) * 1e9,
    seconds: null,
    latency: null,
    statements: [],
    series: [],
    counters: null,
    events: [],
    waits: {},
    instructions: { total, functions: Object.fromEntries(functions) },
  });
}

class Counting implements Method {
  readonly startSeconds = 4;
  readonly #servers = new WeakMap<LiveVariant, CountedServer>();
  /** By test. The first variant to run it decides for all, and for every round. */
  readonly #iterations = new Map<string, number>();
  #folders = 0;

  constructor(
    private readonly callgrind: Callgrind,
    private readonly workspace: Workspace,
  ) {}

  secondsOf({ measured, seconds }: TestStep, native: number): number {
    if (!measured) return native;
    return SESSION_SECONDS + native * (seconds === null ? INSTRUCTIONS.slowdown : SECONDS_PER_SECOND);
  }

  /** Load that is paced by the clock would give each variant other work, so only the measured connections stay. */
  adapt({ summarise: _, ...step }: TestStep): TestStep {
    const clients = step.clients.map((streams) =>
      streams.filter(({ headline }) => headline || step.seconds === null),
    );
    return { ...step, clients, warmupSeconds: 0, pinnable: false, evenAging: false };
  }

  async runTest(trials: Trial[], context: RoundContext): Promise<Sample[]> {
    // No variant can disturb another's count, so they work at the same time.
    const together = (work: (trial: Trial) => Promise<unknown>): Promise<unknown> =>
      Promise.all(trials.map((trial) => trial.attempt(() => work(trial))));
    const { step } = trials[0] as Trial;
    const counts = new Map<Trial, FunctionCounts>();

    await context.chores.finish();
    for (const trial of context.shuffled(trials)) await trial.attempt(() => trial.rehearse());
    await together((trial) => this.#ready(trial));
    await together((trial) => trial.connect());
    await together((trial) => trial.checkReads());
    if (step.seconds !== null)
      await together(({ load }) => warm(load, Math.max(1, iterationsToSettle(step))));
    if (step.measured) {
      if (step.seconds !== null) await together((trial) => this.#size(trial));
      await together(async (trial) => counts.set(trial, await this.#count(trial)));
    } else if (step.seconds === null) await together(({ load }) => load.record(null));
    await together((trial) => trial.learnWrites());
    const samples = trials.map((trial) => trial.finish(figuresOf(counts.get(trial) ?? new Map())));
    return (await Promise.all(samples)).filter((sample) => sample !== null);
  }

  /** Valgrind takes over at the first measured test, and leaves again for a step that only makes data. */
  async #ready(trial: Trial): Promise<void> {
    const { live, step } = trial;
    const isCounted = this.#servers.has(live);
    if (step.measured && !isCounted) {
      const folder = await this.workspace.folder(`counts-${++this.#folders}`);
      await live.orLose("start under Valgrind", async () => {
        this.#servers.set(live, await CountedServer.restart(live, this.callgrind, folder));
      });
    } else if (!step.measured && step.seconds === null && isCounted) {
      this.#servers.delete(live);
      await live.orLose("start", () => live.restart());
    }
    trial.failure = live.lost;
  }

  /** Finds how many iterations make up the test's length, from the count of a few. */
  async #size({ live, load, step }: Trial): Promise<void> {
    const cycle = Math.max(1, Math.round(iterationsToSettle(step) / EXECUTIONS_TO_SETTLE));
    const server = this.#servers.get(live) as CountedServer;
    const overhead = totalOf(await server.overhead(load));
    const probe = totalOf(await server.count(load, () => warm(load, cycle))) - overhead;
    const cycles = Math.ceil(((step.seconds ?? 0) * INSTRUCTIONS_PER_SECOND) / Math.max(probe, overhead));
    if (!this.#iterations.has(step.label)) this.#iterations.set(step.label, cycles * cycle);
  }

  async #count({ live, load, step }: Trial): Promise<FunctionCounts> {
    const server = this.#servers.get(live) as CountedServer;
    const iterations = this.#iterations.get(step.label);
    await warm(load, Math.floor(WARMUP_SHARE * (iterations ?? 0)));
    const target = iterations === undefined ? null : done(load) + iterations;
    const overhead = await server.overhead(load);
    const counts: FunctionCounts = new Map();
    for (;;) {
      addCounts(counts, await server.count(load, () => load.record(target === null ? null : [target])));
      addCounts(counts, overhead, -1);
      if (!load.resetDue) return counts;
      await load.reset();
      if (done(load) >= (target ?? Infinity)) return counts;
    }
  }
}

export async function openCounting(workspace: Workspace): Promise<Method> {
  return new Counting(await findCallgrind(), workspace);
}
