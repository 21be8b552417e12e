import { WIRES } from "../engines/wires.js";
import type { Endpoint } from "../model/engine.js";
import type { TestStep } from "../model/step.js";
import type { MeterTarget, SliceCosts } from "../probes/slice-meter.js";
import { clock } from "./clock.js";
import { StatementFailure } from "./failure.js";
import type { AssignedClient, LegOutcome, Slice, SliceOutcome, Totals } from "./protocol.js";
import type { Thread } from "./threads.js";
import { mergeTotals } from "./totals.js";
import type { Turns } from "./turns.js";

/** How long a server has to answer a cancel request before it counts as hung. */
const GRACE_MS = 5000;
/** Warm-up may use this much of a stream's limit, so that most of it is left to measure. */
const WARMUP_SHARE = 0.2;

export interface LoadOptions {
  endpoint: Endpoint;
  step: TestStep;
  seed: string;
  /** The seed that all rounds share, if not `seed`. */
  runSeed?: string;
  timeoutSeconds: number;
  /** See `OpenRequest`. */
  remote?: boolean;
  anyTls?: boolean;
  /** Aborting severs the links, if they are `remote`. */
  signal?: AbortSignal;
  /** Unless `remote`, it must make the server drop its connections: nothing else frees a thread that is blocked on one. */
  onHung(): void;
}

let lanesMade = 0;

/** One step's clients on one server. It moves only while one of its run methods is pending. */
export class Load {
  /** The variant's own clock: measured time so far. */
  seconds = 0;
  /** Whether there is no more work that could be measured. */
  spent = false;
  /** By client, measured or not. */
  readonly iterations: number[];

  readonly #options: LoadOptions;
  readonly #threads: Thread[];
  readonly #lane = lanesMade++;
  readonly #halt = new Int32Array(new SharedArrayBuffer(4));
  readonly #holding = new Int32Array(new SharedArrayBuffer(4));
  readonly #clients: AssignedClient[];
  readonly #sessionIds: number[][] = [];
  readonly #watchdog: NodeJS.Timeout;
  /** When the pending untimed call began, or 0. */
  #calledAt = 0;
  #overdueSince = 0;
  #pendingCalls = 0;
  /** The iteration count at which the step's next reset is due. */
  #batchEnd: number;

  constructor(threads: Thread[], options: LoadOptions) {
    this.#threads = threads;
    this.#options = options;
    this.#clients = options.step.clients.map((streams, index) => ({
      index,
      streams,
      sentAt: new Float64Array(new SharedArrayBuffer(8 * streams.length)),
      sessionId: new Float64Array(new SharedArrayBuffer(8)),
    }));
    this.iterations = this.#clients.map(() => 0);
    this.#batchEnd = options.step.reset?.everyIterations ?? Infinity;
    const checkMs = Math.min(1000, Math.max(10, options.timeoutSeconds * 250));
    this.#watchdog = setInterval(() => this.#checkDeadlines(), checkMs).unref();
    options.signal?.addEventListener("abort", this.#sever);
  }

  get sessionIds(): number[] {
    return [...this.#sessionIds.flat(), ...this.#clients.flatMap(({ sessionId }) => sessionId[0] || [])];
  }

  /** Nothing more runs until `reset` has been called. */
  get resetDue(): boolean {
    return (this.iterations[0] ?? 0) >= this.#batchEnd;
  }

  /** Whether one worker can switch its slices without the main thread. */
  get mayRelay(): boolean {
    return this.#threads.length === 1 && !this.#options.step.reset;
  }

  /** Measures loads that share their one thread, in turns. Each has its own outcome. */
  static relay(
    entrants: { load: Load; target: MeterTarget }[],
    turns: Turns,
    loaded: Int32Array,
  ): Promise<SliceCosts>[] {
    const legs = entrants.map(({ load, target }) => ({
      lane: load.#lane,
      seconds: load.seconds,
      timed: load.#options.step.seconds !== null,
      halt: load.#halt.fill(0),
      holding: load.#holding,
      target,
    }));
    let relay: Promise<LegOutcome[]> | undefined;
    return entrants.map(async ({ load }, index) => {
      const [outcomes] = await load.#onAll((thread) => {
        relay ??= thread.call("relay", load.#lane, { turns, legs, loaded });
        return relay;
      });
      return load.#takeLeg(outcomes?.[index] as LegOutcome);
    });
  }

  #takeLeg({ seconds, spent, iterations = [], costs, failure }: LegOutcome): SliceCosts {
    if (failure) throw new StatementFailure(failure.code, failure.message);
    Object.assign(this, { seconds, spent });
    Object.assign(this.iterations, iterations);
    return costs;
  }

  async reset(): Promise<void> {
    const { reset } = this.#options.step;
    for (const sql of reset?.statements ?? []) await this.execute(sql);
    this.#batchEnd += reset?.everyIterations ?? 0;
  }

  async open(): Promise<void> {
    const { endpoint, remote, anyTls, seed, runSeed = seed, step, signal } = this.#options;
    signal?.throwIfAborted();
    const stepMs = step.seconds === null ? null : step.seconds * 1000;
    const common = {
      runSeed,
      arrivalRate: step.arrivalRate ?? null,
      endpoint,
      remote,
      anyTls,
      seed,
      stepMs,
      clientCount: this.#clients.length,
      halt: this.#halt,
    };
    await this.#onAll(async (thread, clients) => {
      const { sessionIds } = await thread.call("open", this.#lane, { ...common, clients });
      for (const [position, { index }] of clients.entries())
        this.#sessionIds[index] = sessionIds[position] ?? [];
    });
  }

  /** Runs and records for about this long: a slice holds whole iterations. */
  async measure(seconds: number): Promise<void> {
    const outcomes = await this.#run(seconds, { record: true, limitShare: 1, targets: null });
    const timed = this.#options.step.seconds !== null;
    const start = Math.min(...outcomes.map((outcome) => outcome.start));
    const end = Math.max(...outcomes.map((outcome) => (timed ? outcome.headlineEnd : outcome.end)));
    this.seconds += (end - start) / 1000;
    this.spent = !this.resetDue && (this.#halt[0] !== 0 || outcomes.every((outcome) => outcome.spent));
  }

  /** Runs unrecorded for at most about this long. Returns whether every client has reached its target. */
  async warm(seconds: number, targets: number[] | null): Promise<boolean> {
    const outcomes = await this.#run(seconds, { record: false, limitShare: WARMUP_SHARE, targets });
    if (this.resetDue) await this.reset();
    return outcomes.every((outcome) => outcome.spent);
  }

  /** The first client runs its script alone and unrecorded, for at most this long and so many iterations. */
  async checkReads(seconds: number, iterations: number, readSeed: string): Promise<void> {
    const targets = this.#clients.map(({ index }) => (index === 0 ? iterations : 0));
    await this.#run(seconds, { record: false, limitShare: 1, targets, readSeed });
  }

  /** As `warm`, but free to use up the streams' limits. */
  async catchUp(seconds: number, targets: number[]): Promise<boolean> {
    const outcomes = await this.#run(seconds, { record: false, limitShare: 1, targets });
    return outcomes.every((outcome) => outcome.spent);
  }

  /** Untimed SQL on every connection. */
  async execute(sql: string): Promise<void> {
    this.#calledAt = clock();
    await this.#onAll((thread) => thread.call("execute", this.#lane, sql));
    this.#calledAt = 0;
  }

  async collect(): Promise<Totals> {
    return mergeTotals(await this.#onAll((thread) => thread.call("collect", this.#lane)), this.seconds);
  }

  async close(): Promise<void> {
    clearInterval(this.#watchdog);
    this.#options.signal?.removeEventListener("abort", this.#sever);
    await Promise.allSettled(this.#threads.map((thread) => thread.call("close", this.#lane)));
  }

  readonly #sever = (): void => {
    if (!this.#options.remote) return;
    this.#halt[0] = 1;
    for (const thread of this.#threads) thread.call("sever", this.#lane).catch(() => {});
  };

  #run(
    seconds: number,
    how: Pick<Slice, "record" | "limitShare" | "targets" | "readSeed">,
  ): Promise<SliceOutcome[]> {
    this.#halt[0] = 0;
    const start = clock();
    const slice: Slice = {
      ...how,
      start,
      holding: this.#holding.fill(0),
      deadline: start + seconds * 1000,
      elapsedMs: this.seconds * 1000,
    };
    if (this.#options.step.reset) slice.targets = [Math.min(this.#batchEnd, how.targets?.[0] ?? Infinity)];
    return this.#onAll(async (thread, clients) => {
      const outcome = await thread.call("run", this.#lane, slice);
      for (const [position, { index }] of clients.entries())
        this.iterations[index] = outcome.iterations[position] ?? 0;
      return outcome;
    });
  }

  /** Waits for every thread even if one fails, so that none is still loading the server afterwards. */
  async #onAll<T>(call: (thread: Thread, clients: AssignedClient[]) => Promise<T>): Promise<T[]> {
    const count = this.#threads.length;
    this.#pendingCalls++;
    const settled = await Promise.allSettled(
      this.#threads.map((thread, turn) =>
        call(
          thread,
          this.#clients.filter(({ index }) => index % count === turn),
        ),
      ),
    );
    this.#pendingCalls--;
    if (this.#overdueSince > 0) {
      const { timeoutSeconds } = this.#options;
      throw new StatementFailure(
        "timeout",
        `a statement took over ${timeoutSeconds} s. If that is expected, raise --timeout`,
      );
    }
    return settled.map((result) => {
      if (result.status === "rejected") throw result.reason;
      return result.value;
    });
  }

  #checkDeadlines(): void {
    const { endpoint, timeoutSeconds, onHung } = this.#options;
    const now = clock();
    const overdue = (since: number): boolean => since > 0 && now - since > timeoutSeconds * 1000;
    if (this.#overdueSince > 0) {
      if (this.#pendingCalls === 0 || now - this.#overdueSince <= GRACE_MS) return;
      onHung();
      this.#sever();
    } else if (overdue(this.#calledAt) || this.#clients.some(({ sentAt }) => sentAt.some(overdue))) {
      this.#overdueSince = now;
      this.#halt[0] = 1;
      // If the server does not even take the request, the grace period ends it.
      WIRES[endpoint.engine].cancel(endpoint, this.sessionIds).catch(() => {});
    }
  }
}
