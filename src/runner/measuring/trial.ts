import { StatementFailure } from "../../driver/failure.js";
import { Load } from "../../driver/load.js";
import type { Totals } from "../../driver/protocol.js";
import { withStage } from "../../driver/stage.js";
import { exampleStatements } from "../../driver/untimed.js";
import { engineOf } from "../../engines/index.js";
import type { Backends } from "../../model/engine.js";
import type { Rehearsed } from "../../model/rehearsal.js";
import type { MeasuredSample, Sample, SampleKey } from "../../model/sample.js";
import { scriptOf } from "../../model/script.js";
import { reconnects } from "../../model/statement.js";
import type { TestStep } from "../../model/step.js";
import type { Warning } from "../../model/warning.js";
import type { Pinning } from "../host/cpu-pinning.js";
import { type Draw, drawsOf } from "../inspecting/examples.js";
import { withSessionState } from "../inspecting/session-state.js";
import { hasAttachedServer } from "../preparing/attaching.js";
import { checkAfter, countBefore, type RowCounts } from "./checks.js";
import type { RoundContext } from "./context.js";
import type { Failure, LiveVariant } from "./live-variant.js";
import { Observer, type Spare } from "./observer.js";
import { WriteWatch } from "./write-watch.js";

/** Sizes and memory hardly change between rounds, so shorter samples take them in the first round only. */
const LONG_SAMPLE_SECONDS = 1;
/** Shorter samples count buffers in the first rounds only, and wait for a statistics collector only in the very first. */
const BRIEF_SAMPLE_SECONDS = 0.1;
const BRIEF_ROUNDS_WITH_BUFFERS = 5;
const CHECKED_ITERATIONS_PER_SCRIPT = 20;

/** ANALYZE draws a new sample each round, so one plan cannot tell a change from luck. */
const ROUNDS_WITH_PLANS = 3;
/** What has just met its deadline in a rehearsal must not miss it by chance. */
const REHEARSED_PATIENCE = 3;

const SLOW_LOGIN: Warning = {
  code: "slow-login",
  message:
    "A variant uses TLS, so all logged in through a driver library, whose work takes milliseconds of each connection's time. Compare that time with the client's CPU, or turn TLS off.",
};

type Measured = "rate" | "seconds" | "latency" | "statements" | "series" | "counters" | "events" | "waits";
/** The part of a sample that depends on what is measured. */
export type Figures = (totals: Totals) => Promise<Pick<MeasuredSample, Measured> & Partial<MeasuredSample>>;

/** One test on one server: from opening its connections to its sample. */
export class Trial {
  readonly live: LiveVariant;
  readonly step: TestStep;
  readonly observer: Observer;
  readonly warnings: Warning[] = [];
  failure: Failure | null;

  readonly #context: RoundContext;
  readonly #pinning: Pinning | null;
  readonly #seed: string;
  readonly #writes: WriteWatch | null;
  #load: Load | null = null;
  #pinned: Backends | null = null;
  #hung = false;
  #rehearsed: Rehearsed | undefined;

  constructor(live: LiveVariant, step: TestStep, context: RoundContext) {
    this.live = live;
    this.step = step;
    this.#context = context;
    this.#pinning = context.pinningOf(step);
    // Another try draws other keys, since a running server keeps what the last one wrote.
    const again = context.attempt ? `/try-${context.attempt + 1}` : "";
    this.#seed = `${context.seed}${again}/${step.label}/${step.clients.length}`;
    this.observer = new Observer(live);
    const script = scriptOf(step.clients[0]?.[0]);
    this.#writes = script ? new WriteWatch(live, script) : null;
    this.failure = live.lost;
  }

  /** Whether later tests would read other data, had it done more iterations. */
  get aged(): boolean {
    return this.step.evenAging === true && (this.#writes?.wrote ?? true);
  }

  get load(): Load {
    if (!this.#load) throw new Error("The clients have not connected");
    return this.#load;
  }

  get timedOutOnServer(): boolean {
    const code = this.failure?.code;
    return (
      code !== undefined &&
      !this.live.lost &&
      engineOf(this.live.server.endpoint.engine).wire.timeoutCodes.includes(code)
    );
  }

  get key(): SampleKey {
    const { label, clients } = this.step;
    return {
      round: this.#context.round,
      test: label,
      clients: clients.length,
      variant: this.live.prepared.name,
    };
  }

  /** Does nothing once the trial has failed. An error fails it, and leaves the other variants alone. */
  async attempt(work: () => Promise<unknown>): Promise<void> {
    if (this.failure) return;
    try {
      await work();
    } catch (error) {
      const live = this.live;
      this.failure = await live.explain(error, this.step.label);
      if (this.#hung) {
        const outcome = live.server.pid === null ? "so rqps closed its connections" : "and was stopped";
        this.failure.reason += `\nThe server ignored a request to cancel, ${outcome}.`;
      }
      // A step that gives no sample, or is bounded by work, is there for the later ones, which fail in its place.
      const { measured, seconds } = this.step;
      if (this.#hung || seconds === null || !(measured || this.#writes)) live.lost ??= this.failure;
      live.countedRows = null;
    }
  }

  async slowTimers(servers: number, sliceSeconds: number): Promise<void> {
    await this.live.server.slowTimers?.(servers, sliceSeconds);
  }

  async rehearse(): Promise<void> {
    const { rehearse } = this.step;
    if (!rehearse) return;
    const { endpoint } = this.live.server;
    const { experiment, signal, round } = this.#context;
    this.#rehearsed = await withStage(
      engineOf(endpoint.engine).wire,
      { endpoint, timeoutSeconds: experiment.timeoutSeconds, signal },
      (send) => rehearse({ variant: this.key.variant, round, seed: this.#seed, send }),
    );
  }

  async connect(): Promise<void> {
    const step = { ...this.step, clients: this.#rehearsed?.clients() ?? this.step.clients };
    const { server } = this.live;
    const { threads, experiment, signal } = this.#context;
    await countBefore(server, step.checks ?? [], this.#rowCounts);
    if (step.measured) await this.observer.beforeConnecting(this.#spare);
    if (this.#context.anyTls && reconnects(step.clients)) this.warnings.push(SLOW_LOGIN);
    this.#load = new Load(this.#pinning ? [this.#pinning.thread] : threads.forClients(step.clients.length), {
      endpoint: server.endpoint,
      step,
      seed: this.#seed,
      runSeed: String(experiment.seed),
      timeoutSeconds: experiment.timeoutSeconds * (this.#rehearsed ? REHEARSED_PATIENCE : 1),
      anyAttached: hasAttachedServer(experiment),
      anyTls: this.#context.anyTls,
      signal,
      onHung: () => {
        this.#hung = true;
        void server.stop().catch(() => {});
      },
    });
    await this.#load.open();
    if (!this.#pinning) return;
    // A client's other connections work beside its first, so they need the other CPUs.
    this.#pinned = await server.backends(this.load.sessionIds.slice(0, 1));
    this.#pinning.pin(this.#pinned);
  }

  backends(): Promise<Backends | null> {
    return this.live.server.backends(this.load.sessionIds);
  }

  /** Every round asks for the same rows, so that a statement whose rows vary by themselves gives itself away. */
  async checkReads(): Promise<void> {
    const { clients, warmupSeconds, label } = this.step;
    const script = scriptOf(clients[0]?.[0]);
    if (!script || !this.#writes) return;
    // The user's own tables keep what a round wrote, so there the same keys could collide in the next.
    const lasting = this.live.server.pid === null && this.#writes.writesAsARule;
    const seed = `${lasting ? this.#seed : `${this.#context.experiment.seed}/${label}/${clients.length}`}/reads`;
    await this.#writes.first(async () => {
      await this.load.checkReads(warmupSeconds, CHECKED_ITERATIONS_PER_SCRIPT * script.scripts.length, seed);
      return this.load.iterations[0] ?? 0;
    });
  }

  async learnWrites(): Promise<void> {
    await this.#writes?.conclude();
  }

  afterWindow(): Promise<void> {
    return this.observer.afterWindow(this.load, this.#thorough);
  }

  /** Closes the connections, whatever has happened. Null if the step gives no sample. */
  async finish(
    figures: Figures = (totals): ReturnType<Figures> => this.#times(totals),
  ): Promise<Sample | null> {
    let totals: Totals | undefined;
    let sample: Sample | null = null;
    await this.attempt(async () => {
      totals = await this.load.collect();
    });
    await this.#load?.close();
    await this.#release();
    await this.attempt(async () => {
      await this.#awaitSessionsEnded();
      if (this.step.measured) sample = await this.#sample(totals as Totals, figures);
      await checkAfter(
        this.live.server,
        this.step.checks ?? [],
        this.#rowCounts,
        (totals as Totals).statements,
      );
    });
    if (!this.step.measured) return null;
    if (!this.failure) return sample;
    return { ...this.key, status: "failed", reason: this.failure.reason, errors: { [this.failure.code]: 1 } };
  }

  async #awaitSessionsEnded(): Promise<void> {
    const { live, step } = this;
    const ended = live.server.awaitSessionsEnded(this.load.sessionIds);
    if (!step.standsAlone || this.#spare !== "nothing") return ended;
    this.#context.chores.add(live.orLose(step.label, () => ended));
  }

  /** Later tests would be measured on confined threads if this failed. */
  async #release(): Promise<void> {
    const [pinning, pinned] = [this.#pinning, this.#pinned];
    if (pinning && pinned) await this.live.orLose(this.step.label, async () => pinning.release(pinned));
  }

  get #rowCounts(): RowCounts {
    this.live.countedRows ??= new Map();
    return this.live.countedRows;
  }

  get #spare(): Spare {
    const { round } = this.#context;
    if (round === 1 || (this.step.seconds ?? Infinity) >= BRIEF_SAMPLE_SECONDS) return "seconds";
    return round <= BRIEF_ROUNDS_WITH_BUFFERS ? "milliseconds" : "nothing";
  }

  get #thorough(): boolean {
    return (
      this.#context.round === 1 || this.step.seconds === null || this.step.seconds >= LONG_SAMPLE_SECONDS
    );
  }

  async #times({ ops, latency, statements, series }: Totals): ReturnType<Figures> {
    const { step } = this;
    const { seconds, iterations } = this.load;
    const count = latency?.count ?? 0;
    const observation = await this.observer.result({
      ops,
      recordedIterations: count,
      everyIteration: iterations.reduce((sum, count) => sum + count, 0),
      withSizes: this.#thorough && !step.standsAlone,
      briefSessions: reconnects(step.clients),
    });
    return {
      rate: ops / seconds,
      seconds,
      latency,
      statements,
      series,
      ...(step.arrivalRate && { arrivals: { offered: step.arrivalRate, achieved: count / seconds } }),
      ...observation,
    };
  }

  async #sample(totals: Totals, figures: Figures): Promise<MeasuredSample> {
    const { step } = this;
    const { ops, retries, latency } = totals;
    if (latency === null) throw new StatementFailure("no-work", "nothing was left to measure. Raise --rows");
    const measured = await figures(totals);
    const { round, examples: kept } = this.#context;
    const draw = this.#drawFrom(totals);
    if (round > 0) kept.keep(this.key, draw);
    const examples = round > 0 && round <= ROUNDS_WITH_PLANS ? draw(0) : [];
    const reads = totals.logged?.reads.map((read) => ({
      ...read,
      doubtful: read.doubtful || this.#writes?.followsWrites === true,
    }));
    const sample: MeasuredSample = {
      ...this.key,
      status: "ok",
      ops,
      retries,
      writeRates: null,
      ...measured,
      ...(reads && { reads }),
      ...this.#rehearsed?.findings,
      plans: examples.length > 0 ? await this.live.server.explain(examples) : [],
      pinnedCpu: this.#pinning?.cpu ?? null,
      warnings: this.warnings,
    };
    return { ...sample, ...step.summarise?.(sample, this.load.clockSeconds) };
  }

  #drawFrom({ logged, marks }: Totals): Draw {
    const [step, seed] = [this.step, this.#seed];
    // Behind such a pooler, a session's settings would reach other people's clients.
    const shared = this.live.prepared.cluster.info.connection?.pooler === "transaction";
    const { logs } = engineOf(this.live.server.endpoint.engine);
    const examples = this.#rehearsed?.examples ?? (logged && withSessionState(logged.sent, logs));
    if (!examples) return (nth) => exampleStatements(step, `${seed}/${nth}`, marks);
    return drawsOf(examples.filter(({ setup }) => !shared || setup.length === 0));
  }
}
