// The timed loop for connections that also wait for the clock: for a fixed rate, or in a script's \sleep.
import type { Arrivals } from "./arrivals.js";
import { clock } from "./clock.js";
import { afterIteration, type Runner, type Turn } from "./loops.js";

/** Timers are right to a millisecond or two. For the rest, a thread with nothing in flight blocks. */
const TIMER_ERROR_MS = 2;
/** After this long the event loop gets a turn, so that a lost connection is noticed. */
const LONGEST_BLOCK_MS = 20;
/** Moves the variant's clock past the end of a slice that was idle, whatever the rounding. */
const TICK_MS = 0.001;

export class Waiter {
  state: "idle" | "sent" | "asleep" = "idle";
  /** Whether it has used the one start that it may make after the deadline. */
  graceUsed = false;
  /** Whether its iteration belongs to the slice itself, and so counts in `holding`. */
  holds = false;

  /** Without `arrivals` it starts each iteration as soon as the last has ended. */
  constructor(
    readonly runner: Runner,
    readonly arrivals: Arrivals | null,
  ) {}
}

export interface WaitingTurn extends Turn {
  /** The `clock()` at which the variant's own clock read zero. */
  origin: number;
  /**
   * Over all threads, the arrivals from before the deadline that are still running. They hold the slice open,
   * so that a stall across its end meets every connection's arrivals, as it would without slices.
   */
  holding: Int32Array;
}

export class WaitingLoop {
  readonly #waiters: Waiter[];
  readonly #turn: WaitingTurn;
  readonly #paced: boolean;
  #inFlight = 0;
  #timer: NodeJS.Timeout | undefined;
  #timerDue = Infinity;
  #over = false;
  #resolve: () => void = () => {};
  #reject: (error: unknown) => void = () => {};

  constructor(waiters: Waiter[], turn: WaitingTurn) {
    this.#waiters = waiters;
    this.#turn = turn;
    this.#paced = waiters.some(({ arrivals }) => arrivals !== null);
  }

  run(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
      for (const waiter of this.#waiters) {
        const { link } = waiter.runner.session;
        link.onReply = () => this.#step(waiter);
        link.onLost = (failure) => this.#fail(failure);
      }
      this.#step(null);
    });
  }

  #step(replied: Waiter | null): void {
    if (this.#over) return;
    const now = clock();
    try {
      if (replied) {
        this.#inFlight--;
        this.#moveOn(replied, replied.runner.session.onReply(now), now);
      }
      const wake = this.#pump(now);
      if (wake === null) this.#finish();
      else this.#wakeAt(wake);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Starts and wakes whatever is due. Returns when to come back if no reply does so first, or null at the end. */
  #pump(since: number): number | null {
    const { deadline, holding } = this.#turn;
    for (let now = since; ; now = clock()) {
      const held = Atomics.load(holding, 0);
      let wake = Infinity;
      for (const waiter of this.#waiters) wake = Math.min(wake, this.#attend(waiter, now, held > 0));
      const unoccupied = this.#inFlight === 0 && wake === Infinity;
      if (unoccupied && (!this.#keepsTime || (now >= deadline && held === 0))) return null;
      if (this.#paced && now < deadline) wake = Math.min(wake, deadline);
      if (this.#inFlight > 0 && wake > now) return wake;
      if (now - since > LONGEST_BLOCK_MS) return now;
      const overtime = now >= deadline && held > 0;
      if (wake - now > TIMER_ERROR_MS && !overtime) return wake - TIMER_ERROR_MS;
      if (wake > now) Atomics.wait(holding, 0, held, Math.min(wake - clock(), LONGEST_BLOCK_MS));
    }
  }

  /** At a fixed rate, idle time is measured time too. */
  get #keepsTime(): boolean {
    return this.#paced && this.#turn.halt[0] === 0 && this.#waiters.some(({ runner }) => !runner.spent);
  }

  /** Returns when it next needs the clock. */
  #attend(waiter: Waiter, now: number, heldOpen: boolean): number {
    const { runner, arrivals, state } = waiter;
    const { session } = runner;
    const { deadline, halt, origin, holding } = this.#turn;
    if (state === "sent") return Infinity;
    if (state === "asleep") {
      if (now < session.wakeAt) return session.wakeAt;
      this.#moveOn(waiter, session.wake(clock()), now);
    } else {
      const due = arrivals ? origin + arrivals.dueMs : -Infinity;
      const open = now < deadline || heldOpen;
      if (runner.spent || halt[0] !== 0 || (due >= deadline && !heldOpen) || (!open && waiter.graceUsed))
        return Infinity;
      if (due > now) return due;
      waiter.graceUsed = !open || !arrivals;
      waiter.holds = arrivals !== null && (now < deadline || !open);
      if (waiter.holds) Atomics.add(holding, 0, 1);
      session.queuedMs = arrivals?.queuedMs ?? 0;
      session.begin();
      this.#moveOn(waiter, false, now);
    }
    return waiter.state === "sent" ? Infinity : waiter.state === "asleep" ? session.wakeAt : now;
  }

  #moveOn(waiter: Waiter, finished: boolean, now: number): void {
    const { runner, arrivals } = waiter;
    const { holding, deadline } = this.#turn;
    waiter.state = finished ? "idle" : runner.session.wakeAt > 0 ? "asleep" : "sent";
    if (waiter.state === "sent") this.#inFlight++;
    if (!finished) return;
    arrivals?.serve(runner.session.busyMs);
    afterIteration(runner, this.#turn, now);
    if (waiter.holds && Atomics.sub(holding, 0, 1) === 1 && now >= deadline) Atomics.notify(holding, 0);
  }

  /** A timer that is due sooner stays: waking early does no harm. */
  #wakeAt(time: number): void {
    if (time >= this.#timerDue) return;
    clearTimeout(this.#timer);
    this.#timerDue = time;
    this.#timer = setTimeout(this.#onTimer, Math.min(Math.max(1, time - clock()), 1000));
  }

  readonly #onTimer = (): void => {
    this.#timerDue = Infinity;
    this.#step(null);
  };

  #finish(): void {
    const turn = this.#turn;
    if (this.#keepsTime) turn.end = turn.headlineEnd = Math.max(turn.end, turn.deadline + TICK_MS);
    this.#stop();
    this.#resolve();
  }

  #fail(error: unknown): void {
    Atomics.store(this.#turn.halt, 0, 1);
    this.#stop();
    this.#reject(error);
  }

  #stop(): void {
    this.#over = true;
    clearTimeout(this.#timer);
  }
}
