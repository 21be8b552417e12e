import { engineOf } from "../engines/index.js";
import type { Endpoint } from "../model/engine.js";
import { reconnects } from "../model/statement.js";
import { runsFlatOutAlone, type TestStep } from "../model/step.js";
import type { MeterSource, MeterTarget } from "../probes/slice-meter.js";
import { clock } from "./clock.js";
import { StatementFailure } from "./failure.js";
import {
  type AssignedClient,
  type Slice,
  type SliceOutcome,
  type Totals,
  type Turns,
  WARMUP_SHARE,
  type WindowOutcome,
  type WindowPlan,
} from "./protocol.js";
import { abandonRelay, runRelay } from "./relay.js";
import type { Thread } from "./threads.js";
import { mergeOutcomes, mergeTotals } from "./totals.js";
import type { Clients } from "./window.js";

/** How long a server has to answer a cancel request before it counts as hung. */
const GRACE_MS = 5000;
/** Stands for no deadline. A timer takes little more. */
const LONGEST_MS = 2 ** 30;
/** Short turns start on a cold CPU, and for this long that costs the variant that goes first more than the others. */
const COLD_MS = 3;

export interface LoadOptions {
  endpoint: Endpoint;
  step: TestStep;
  seed: string;
  /** The seed that all rounds share, if not `seed`. */
  runSeed?: string;
  timeoutSeconds: number;
  /** See `OpenRequest`. */
  anyAttached?: boolean;
  anyTls?: boolean;
  /** Aborting severs the links, if they are `anyAttached`. */
  signal?: AbortSignal;
  /** Unless `anyAttached`, it must make the server drop its connections: nothing else frees a thread that is blocked on one. */
  onHung(): void;
}

/** A load that is to be measured beside others. */
export interface Entrant {
  load: Load;
  /** How much more of its own time. */
  seconds: number;
  target: MeterTarget;
  /** Wraps the step's resets, whose cost is not the test's. */
  apart?(reset: () => Promise<void>): Promise<void>;
}

let loadsMade = 0;

/** One step's clients on one server. It moves only while one of its run methods is pending. */
export class Load {
  /** What the rate is over: the time that a client's recorded iterations cover, on average. */
  seconds = 0;
  /** The variant's own clock. */
  clockSeconds = 0;
  /** Whether there is no more work that could be measured. */
  spent = false;
  /** By client, measured or not. */
  readonly iterations: number[];

  readonly #options: LoadOptions;
  readonly #threads: Thread[];
  readonly #loadId = loadsMade++;
  readonly #halt = new Int32Array(new SharedArrayBuffer(4));
  readonly #severed = new Int32Array(new SharedArrayBuffer(4));
  readonly #clients: AssignedClient[];
  readonly #watchdog: NodeJS.Timeout;
  /** When the pending untimed call began, or 0. */
  #calledAt = 0;
  #overdueSince = 0;
  /** The iteration count at which the step's next reset is due. */
  #batchEnd: number;
  /** Of the first client, in its last unrecorded run. */
  #iterationMs = Infinity;

  constructor(threads: Thread[], options: LoadOptions) {
    this.#threads = threads;
    this.#options = options;
    this.#clients = options.step.clients.map((streams, index) => ({
      index,
      streams,
      sentAt: new Float64Array(new SharedArrayBuffer(8 * streams.length)),
      sessionIds: new Float64Array(new SharedArrayBuffer(8 * streams.length)),
    }));
    this.iterations = this.#clients.map(() => 0);
    this.#batchEnd = options.step.reset?.everyIterations ?? Infinity;
    const checkMs = Math.min(1000, Math.max(10, options.timeoutSeconds * 250));
    this.#watchdog = setInterval(() => this.#checkDeadlines(), checkMs).unref();
    options.signal?.addEventListener("abort", this.#sever);
  }

  get sessionIds(): number[] {
    return this.#clients.flatMap(({ sessionIds }) => [...sessionIds].filter(Boolean));
  }

  /** Nothing more runs until `reset` has been called. */
  get resetDue(): boolean {
    return (this.iterations[0] ?? 0) >= this.#batchEnd;
  }

  /** Whether one worker can switch its slices without the main thread. */
  get #mayRelay(): boolean {
    return this.#threads.length === 1 && !this.#options.step.reset;
  }

  /**
   * Measures the loads in turns, and gives each its own outcome. A worker that holds all their clients switches
   * by itself, so that its CPU never sleeps. `loaded` is one shared slot: the position of the one at work.
   */
  static takeTurns(
    entrants: Entrant[],
    turns: Turns,
    { loaded, meters }: { loaded: Int32Array; meters: MeterSource },
  ): Promise<WindowOutcome>[] {
    const loads = entrants.map(({ load }) => load);
    const areShort = turns.sliceSeconds * 1000 < COLD_MS && loads.every((load) => load.#takesShortTurns);
    const windows = entrants.map((entrant) => ({
      loadId: entrant.load.#loadId,
      plan: entrant.load.#plan(entrant, areShort ? COLD_MS : 0),
    }));
    const clients = new Map(entrants.map(({ load, apart }) => [load.#loadId, load.#asClients(apart)]));
    for (const load of loads) load.#unhalt();
    const relay = { turns, windows, loaded };
    const [thread] = loads.every((load) => load.#mayRelay) ? loads.flatMap((load) => load.#threads) : [];
    const outcomes =
      thread?.call("relay", 0, relay).catch((error) => abandonRelay(relay, error)) ??
      runRelay(relay, (id) => clients.get(id) as Clients, meters);
    return loads.map(async (load, index) => load.#adopt((await outcomes)[index] as WindowOutcome));
  }

  get #loop(): WindowPlan["loop"] {
    const { seconds, arrivalRate } = this.#options.step;
    return seconds === null ? "bounded" : arrivalRate ? "paced" : "closed";
  }

  get #takesShortTurns(): boolean {
    return runsFlatOutAlone(this.#options.step) && this.#iterationMs < COLD_MS;
  }

  #plan({ seconds, target }: Entrant, unmeasuredMs: number): WindowPlan {
    const { clients, warmupSeconds } = this.#options.step;
    return {
      fromSeconds: this.clockSeconds,
      toSeconds: this.clockSeconds + seconds,
      connections: clients.flat().length,
      loop: this.#loop,
      leadsIn: this.#loop === "closed" && warmupSeconds > 0,
      unmeasuredMs,
      reconnects: reconnects(clients),
      target,
    };
  }

  #asClients(apart: Entrant["apart"] = (reset): Promise<void> => reset()): Clients {
    return {
      run: async (slice): Promise<SliceOutcome> => {
        const outcome = await this.#run(slice);
        // The end of a batch halts the client as the end of its work would.
        if (this.resetDue) this.#unhalt();
        return { ...outcome, spent: this.resetDue ? this.#halt[0] !== 0 : outcome.spent };
      },
      dueReset: () => (this.resetDue ? (): Promise<void> => apart(() => this.reset()) : null),
    };
  }

  #adopt(outcome: WindowOutcome): WindowOutcome {
    const { clockSeconds, spanMs, spent, iterations, failure } = outcome;
    this.#checkOverdue();
    if (failure) throw new StatementFailure(failure.code, failure.message);
    const headlines = this.#options.step.clients.flat().filter((stream) => stream.headline).length;
    const seconds = this.#loop === "closed" ? spanMs / 1000 / headlines : clockSeconds;
    Object.assign(this, { clockSeconds, seconds, spent });
    Object.assign(this.iterations, iterations);
    return outcome;
  }

  async reset(): Promise<void> {
    const { reset } = this.#options.step;
    for (const sql of reset?.statements ?? []) await this.execute(sql);
    this.#batchEnd += reset?.everyIterations ?? 0;
  }

  async open(): Promise<void> {
    const { endpoint, anyAttached, anyTls, seed, runSeed = seed, step, signal } = this.#options;
    signal?.throwIfAborted();
    const stepMs = step.seconds === null ? null : step.seconds * 1000;
    const common = {
      runSeed,
      arrivalRate: step.arrivalRate ?? null,
      endpoint,
      engineFolder: engineOf(endpoint.engine).folder,
      anyAttached,
      anyTls,
      seed,
      stepMs,
      clientCount: this.#clients.length,
      connections: step.clients.flat().length,
      halt: this.#halt,
      severed: this.#severed,
    };
    await this.#onAll((thread, clients) =>
      thread.call("open", this.#loadId, { ...common, clients }).finally(() => {
        for (const { sentAt } of clients) sentAt.fill(0);
      }),
    );
  }

  /** Runs unrecorded for at most about this long. Returns whether every client has reached its target. */
  async warm(seconds: number, targets: number[] | null): Promise<boolean> {
    const spent = await this.#runUnrecorded(seconds, { limitShare: WARMUP_SHARE, targets });
    if (this.resetDue) await this.reset();
    return spent;
  }

  /** The first client runs its script alone and unrecorded, for at most this long and so many iterations. */
  async checkReads(seconds: number, iterations: number, readSeed: string): Promise<void> {
    const targets = this.#clients.map(({ index }) => (index === 0 ? iterations : 0));
    await this.#runUnrecorded(seconds, { limitShare: 1, targets, readSeed });
  }

  /** As `warm`, but free to use up the streams' limits. */
  catchUp(seconds: number, targets: number[]): Promise<boolean> {
    return this.#runUnrecorded(seconds, { limitShare: 1, targets });
  }

  /** Records up to the targets, the next reset or the streams' limits, however long that takes. */
  async record(targets: number[] | null): Promise<void> {
    this.#unhalt();
    const times = { start: null, lengthMs: LONGEST_MS, elapsedMs: 0, pausedMs: 0 };
    await this.#run({ ...times, limitShare: 1, targets, record: "all", ending: "whole" });
  }

  /** Untimed SQL on every connection. */
  async execute(sql: string): Promise<void> {
    this.#calledAt = clock();
    await this.#onAll((thread) => thread.call("execute", this.#loadId, sql)).finally(() => {
      this.#calledAt = 0;
    });
  }

  async collect(): Promise<Totals> {
    return mergeTotals(
      await this.#onAll((thread) => thread.call("collect", this.#loadId)),
      this.clockSeconds,
    );
  }

  async close(): Promise<void> {
    clearInterval(this.#watchdog);
    this.#options.signal?.removeEventListener("abort", this.#sever);
    await Promise.allSettled(this.#threads.map((thread) => thread.call("close", this.#loadId)));
  }

  readonly #sever = (): void => {
    this.#halt[0] = 1;
    if (!this.#options.anyAttached) return;
    Atomics.store(this.#severed, 0, 1);
    for (const thread of this.#threads) thread.call("sever", this.#loadId).catch(() => {});
  };

  #unhalt(): void {
    if (!this.#options.signal?.aborted && this.#overdueSince === 0) this.#halt[0] = 0;
  }

  async #runUnrecorded(
    seconds: number,
    how: Pick<Slice, "limitShare" | "targets" | "readSeed">,
  ): Promise<boolean> {
    this.#unhalt();
    // Arrivals keep one schedule over all threads, however late one of them wakes.
    const start = this.#loop === "paced" ? clock() : null;
    const times = { start, lengthMs: Math.min(seconds * 1000, LONGEST_MS), elapsedMs: 0, pausedMs: 0 };
    const before = this.iterations[0] ?? 0;
    const { spent, workedMs, iterations } = await this.#run({
      ...how,
      ...times,
      record: "none",
      ending: "whole",
    });
    const done = (iterations[0] ?? 0) - before;
    this.#iterationMs = done > 0 ? workedMs / done : Infinity;
    return spent;
  }

  async #run(slice: Slice): Promise<SliceOutcome> {
    const targets = this.#options.step.reset
      ? [Math.min(this.#batchEnd, slice.targets?.[0] ?? Infinity)]
      : slice.targets;
    const outcomes = await this.#onAll(async (thread, clients) => {
      const outcome = await thread.call("run", this.#loadId, { ...slice, targets });
      for (const [position, { index }] of clients.entries())
        this.iterations[index] = outcome.iterations[position] ?? 0;
      return outcome;
    });
    return { ...mergeOutcomes(outcomes), iterations: [...this.iterations] };
  }

  /** Waits for every thread even if one fails, so that none is still loading the server afterwards. */
  async #onAll<T>(call: (thread: Thread, clients: AssignedClient[]) => Promise<T>): Promise<T[]> {
    const count = this.#threads.length;
    const settled = await Promise.allSettled(
      this.#threads.map((thread, turn) =>
        call(
          thread,
          this.#clients.filter(({ index }) => index % count === turn),
        ),
      ),
    );
    this.#checkOverdue();
    return settled.map((result) => {
      if (result.status === "rejected") throw result.reason;
      return result.value;
    });
  }

  #checkOverdue(): void {
    if (this.#overdueSince === 0) return;
    throw new StatementFailure(
      "timeout",
      `a statement took over ${this.#options.timeoutSeconds} s. If that is expected, raise --timeout`,
    );
  }

  #checkDeadlines(): void {
    const { endpoint, timeoutSeconds, onHung } = this.#options;
    const now = clock();
    const overdue = (since: number): boolean => since > 0 && now - since > timeoutSeconds * 1000;
    if (!overdue(this.#calledAt) && !this.#clients.some(({ sentAt }) => sentAt.some(overdue))) return;
    if (this.#overdueSince > 0) {
      if (now - this.#overdueSince <= GRACE_MS) return;
      onHung();
      this.#sever();
    } else {
      this.#overdueSince = now;
      this.#halt[0] = 1;
      // If the server does not even take the request, the grace period ends it.
      engineOf(endpoint.engine)
        .wire.cancel(endpoint, this.sessionIds)
        .catch(() => {});
    }
  }
}
