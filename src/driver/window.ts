// One variant's measured time, on a clock of its own that stands still while a rival has the load.
import type { Brake } from "../probes/brake.js";
import type { SliceMeter } from "../probes/slice-meter.js";
import { clock } from "./clock.js";
import { describeFailure, type FailureReport } from "./failure.js";
import { PauseRule } from "./pausing.js";
import {
  type Slice,
  type SliceOutcome,
  WARMUP_SHARE,
  type WindowOutcome,
  type WindowPlan,
} from "./protocol.js";
import { Watch } from "./watch.js";

/** How often a slice that may not end yet is looked at again. */
const EXTENSION_MS = 10;
/** Lead-in and run-out are looked at after this long, or after this share of the time that they have taken. */
const EDGE_STEP_MS = 2;
const EDGE_STEP_SHARE = 0.25;
/** A slice that overran by this much leaves a rival's server too long unwatched. */
const LONG_OVERRUN_MS = 5;
/** A slice this long leaves more dirty pages than its rival should meet. */
const FLUSHED_SLICE_MS = 1000;
/** Clients that have a CPU, or queue for one, for more of the time than this hardly wait for the disk. */
const DISK_BOUND_SHARE = 0.2;
const ANCHOR_SPACING_MS = 100;
/** The fractions of its multiples spread evenly, and fall into step with nothing. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** A step's connections to one server. */
export interface Clients {
  run(slice: Slice): Promise<SliceOutcome>;
  /** Untimed work that must come before the next iteration, if any is due. */
  dueReset?(): (() => Promise<void>) | null;
}

/**
 * One connection pauses between its iterations. Several never finish together, so they are paused in
 * mid-statement with their server, and go on later as if nothing had happened.
 */
export class Window {
  /** Whether it has had its time, has run out of work, or has failed. */
  done = false;

  readonly #clients: Clients;
  readonly #plan: WindowPlan;
  readonly #meter: SliceMeter;
  readonly #brake: Brake | null;
  readonly #rule = new PauseRule();
  readonly #watch: Watch;
  readonly #several: boolean;
  /** Whether iterations must be finished before a pause. */
  readonly #drains: boolean;
  readonly #anchors: WindowOutcome["anchors"] = [];
  #failure: FailureReport | undefined;
  #last: SliceOutcome | undefined;
  #clockMs: number;
  /** The `clock()` at which `#clockMs` was right. */
  #tickedAt = clock();
  #pausedMs = 0;
  #resumedAt = 0;
  #iterationsAtResume = 0;
  #slices = 0;
  #looks = 0;
  #overran = false;
  #inOnePiece = false;

  constructor(clients: Clients, plan: WindowPlan, meter: SliceMeter, brake: Brake | null) {
    this.#clients = clients;
    this.#plan = plan;
    this.#meter = meter;
    this.#brake = brake;
    this.#watch = new Watch(meter, plan.connections);
    this.#clockMs = plan.fromSeconds * 1000 - plan.unmeasuredMs;
    this.#several = plan.connections > 1;
    this.#drains = this.#several && (brake === null || plan.reconnects);
  }

  get seconds(): number {
    return this.#clockMs / 1000;
  }

  /** Whether it has seen a reason to keep the servers stopped between their slices. */
  get wantsHold(): boolean {
    return (
      this.#brake !== null && (this.#several || this.done || this.#overran || this.#watch.seesRestlessness)
    );
  }

  setHeld(held: boolean): void {
    if (held) this.#brake?.hold();
    else this.#brake?.release();
  }

  resume(): void {
    this.#watch.resume(this.#tickedAt);
    this.#meter.begin();
    this.#resumedAt = clock();
    this.#pausedMs = this.#resumedAt - this.#tickedAt;
    this.#tickedAt = this.#resumedAt;
    this.#iterationsAtResume = this.#iterations;
    this.#slices++;
    this.#anchor(false);
    // On the clock, because statements in flight go on as soon as their process does.
    this.#brake?.release();
  }

  /** Measures for about this long, and on to the very end if that is the last of its time. */
  run(seconds: number): Promise<void> {
    this.#inOnePiece = seconds === Infinity;
    return this.#unlessFailed(async () => {
      do await this.#measure(seconds * 1000);
      while (this.#inOnePiece && !this.done);
    });
  }

  /** Goes on until a pause would give little away, and leaves the machine quiet. */
  async pause(hold: boolean): Promise<void> {
    await this.#unlessFailed(async () => {
      while (!this.done && !this.#mayPause()) await this.#measure(EXTENSION_MS);
      if (this.#drains && !this.done) await this.#slice(0, { ending: "drain" });
    });
    if (hold && this.#brake) this.#brake.hold(() => this.#tick());
    else this.#tick();
    const sliceMs = clock() - this.#resumedAt;
    const needsDisk = this.#watch.pause(sliceMs) > DISK_BOUND_SHARE;
    this.end();
    this.#watch.leftDiskBusy = needsDisk && !hold && this.#meter.diskIsBusy;
    if (this.#inOnePiece) return this.#meter.flushDisk();
    if (!needsDisk || !hold) return;
    const stoppedAt = clock();
    await this.#meter.awaitDisk();
    this.#rule.noteDisk(clock() - stoppedAt);
    if (sliceMs > FLUSHED_SLICE_MS) await this.#meter.flushDisk();
  }

  /** Ends a slice's metering. */
  end(): void {
    this.#anchor(false);
    this.#meter.end();
  }

  close(): void {
    this.#brake?.close();
  }

  outcome(): WindowOutcome {
    return {
      clockSeconds: this.seconds,
      spanMs: this.#last?.spanMs ?? 0,
      spent: this.#last?.spent ?? false,
      iterations: this.#last?.iterations ?? [],
      slices: this.#slices,
      anchors: this.#anchors,
      costs: this.#meter.costs,
      failure: this.#failure,
    };
  }

  get #iterations(): number {
    return this.#last?.iterations.reduce((sum, count) => sum + count, 0) ?? 0;
  }

  async #unlessFailed(work: () => Promise<void>): Promise<void> {
    try {
      if (!this.done) await work();
    } catch (error) {
      this.#failure = describeFailure(error);
      this.done = true;
    }
  }

  async #measure(meanMs: number): Promise<void> {
    // A pause lets all waits run out, so after it the clients are in step, and looks at fixed times would
    // always meet the same ages.
    const leavesWaits = this.#several && !this.#drains;
    const lengthMs = leavesWaits ? meanMs * (0.5 + ((++this.#looks * GOLDEN_RATIO) % 1)) : meanMs;
    if (this.#clockMs < this.#plan.fromSeconds * 1000) return this.#takeUnmeasuredTurn(lengthMs);
    if (this.#last === undefined) await this.#open();
    await this.#resetIfDue();
    const leftMs = this.#plan.toSeconds * 1000 - this.#clockMs;
    const before = this.#clockMs;
    const { spent, ages } = await this.#slice(Math.min(lengthMs, leftMs), {});
    this.#overran = this.#clockMs - before > lengthMs + LONG_OVERRUN_MS;
    this.#rule.noteAges(ages, this.#plan.connections);
    if (spent || this.#clockMs >= this.#plan.toSeconds * 1000) await this.#finish();
  }

  /** Clients that start together take a while to spread out, and long statements to reach their usual number. */
  async #open(): Promise<void> {
    const fromMs = this.#clockMs;
    for (let settled = !(this.#several && this.#plan.leadsIn); !settled; ) {
      const { oldestIterationMs } = await this.#edgeSlice(fromMs, {
        record: "none",
        limitShare: WARMUP_SHARE,
      });
      settled = 2 * oldestIterationMs <= this.#clockMs - fromMs;
    }
    this.#begin();
  }

  async #takeUnmeasuredTurn(lengthMs: number): Promise<void> {
    const leftMs = this.#plan.fromSeconds * 1000 - this.#clockMs;
    const { spent, workedMs } = await this.#slice(Math.min(lengthMs, leftMs), {
      record: "none",
      limitShare: WARMUP_SHARE,
    });
    if (spent || workedMs >= leftMs) this.#begin();
  }

  #begin(): void {
    this.#clockMs = this.#plan.fromSeconds * 1000;
    this.#anchors.length = 0;
    this.#anchor(true);
  }

  /** The last iterations that count must meet the same load as the others, so the rest work on until they end. */
  async #finish(): Promise<void> {
    this.#anchor(true);
    const closedMs = this.#clockMs;
    const { loop } = this.#plan;
    while (loop === "closed" && this.#last?.owing && !this.#last.spent)
      await this.#edgeSlice(closedMs, { record: "first" });
    if (this.#several) await this.#slice(0, { ending: "drain" });
    if (loop !== "bounded") this.#clockMs = closedMs;
    this.done = true;
  }

  #edgeSlice(sinceMs: number, how: Partial<Slice>): Promise<SliceOutcome> {
    return this.#slice(Math.max(EDGE_STEP_MS, EDGE_STEP_SHARE * (this.#clockMs - sinceMs)), how);
  }

  async #slice(lengthMs: number, how: Partial<Slice>): Promise<SliceOutcome> {
    const several = this.#several;
    const pausedMs = this.#pausedMs;
    this.#pausedMs = 0;
    const outcome = await this.#clients.run({
      start: several ? this.#tickedAt : null,
      lengthMs,
      elapsedMs: this.#clockMs,
      pausedMs,
      record: "all",
      ending: several ? "in-flight" : "whole",
      limitShare: 1,
      targets: null,
      ...how,
    });
    this.#last = outcome;
    if (!several) this.#clockMs += outcome.workedMs;
    this.#tick();
    return outcome;
  }

  /** One connection's clock runs only within its iterations, so that switching is no part of it. */
  #tick(): void {
    const now = clock();
    if (this.#several && !this.done) this.#clockMs += now - this.#tickedAt;
    this.#tickedAt = now;
  }

  async #resetIfDue(): Promise<void> {
    const reset = this.#clients.dueReset?.();
    if (!reset) return;
    this.#meter.end();
    await reset();
    this.#watch.restart();
    this.#meter.begin();
    this.#resumedAt = clock();
  }

  #mayPause(): boolean {
    const sliceMs = clock() - this.#resumedAt;
    const { connections, loop } = this.#plan;
    const iterationMs = (sliceMs * connections) / Math.max(1, this.#iterations - this.#iterationsAtResume);
    return this.#rule.allows(sliceMs, this.#drains && loop !== "paced" ? iterationMs : 0, () =>
      this.#drains ? 1 : this.#watch.waitingShare(sliceMs),
    );
  }

  #anchor(always: boolean): void {
    const epochMs = Date.now();
    const lastMs = this.#anchors.at(-1)?.epochMs ?? -Infinity;
    if (always || (!this.done && epochMs - lastMs >= ANCHOR_SPACING_MS))
      this.#anchors.push({ epochMs, seconds: this.seconds });
  }
}
