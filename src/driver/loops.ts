// The timed loops: blocking for a thread with one connection, polled for several, evented where timers are needed.
import { clock } from "./clock.js";
import type { Ledger, Session } from "./session.js";
import { SYSCALLS } from "./syscalls.js";

/** A session, and what decides when its next iteration may start. */
export class Runner {
  readonly session: Session;
  /** The client's connections, this one included. */
  siblings: Runner[] = [];
  /** The iteration count at which it stops in this slice. */
  cap = Infinity;
  busy = false;
  timer: NodeJS.Timeout | null = null;
  /** Whether it has had a turn in this slice. */
  started = false;
  /** On the variant's clock; 0 if the stream is not paced. */
  readonly intervalMs: number;
  readonly firstDueMs: number;

  constructor(session: Session, firstDueMs: number) {
    this.session = session;
    this.intervalMs = session.stream.pace ? 1000 / session.stream.pace : 0;
    this.firstDueMs = firstDueMs;
  }

  get spent(): boolean {
    return this.session.iterations >= this.cap;
  }

  get tooFarAhead(): boolean {
    const { lead } = this.session.stream;
    if (lead === undefined) return false;
    for (const { session } of this.siblings) {
      if (session.stream.lead !== undefined && this.session.iterations - session.iterations >= lead)
        return true;
    }
    return false;
  }
}

/** One slice as a loop sees it. The loop fills in the ends. */
export interface Turn {
  deadline: number;
  halt: Int32Array;
  /** In a timed step the first client to run out of work ends the slice, so that concurrency never sags. */
  haltWhenSpent: boolean;
  end: number;
  headlineEnd: number;
}

export function afterIteration(runner: Runner, turn: Turn, now: number): void {
  turn.end = now;
  if (!runner.session.stream.headline) return;
  turn.headlineEnd = now;
  if (turn.haltWhenSpent && runner.spent) Atomics.store(turn.halt, 0, 1);
}

export function runBlocking(runner: Runner, turn: Turn): void {
  const { session } = runner;
  const { link } = session;
  const { deadline, halt } = turn;
  while (!runner.spent && halt[0] === 0) {
    let now: number;
    session.begin();
    do {
      link.receive();
      now = clock();
    } while (!session.onReply(now));
    afterIteration(runner, turn, now);
    if (now >= deadline) return;
  }
}

const POLLIN = 1;

/** For connections that run flat out and never wait for each other. All have blocking sockets. */
export function runPolled(runners: Runner[], turn: Turn): void {
  const poll = SYSCALLS.poll as NonNullable<typeof SYSCALLS.poll>;
  const { deadline, halt } = turn;
  // A `struct pollfd` is the descriptor, then 16 bits each for the events wanted and the events seen.
  const entries = new Int32Array(2 * runners.length);
  const events = new Int16Array(entries.buffer);
  let running = 0;
  for (const [index, runner] of runners.entries()) {
    const starts = !runner.spent && halt[0] === 0;
    entries[2 * index] = starts ? runner.session.link.fd : -1;
    events[4 * index + 2] = POLLIN;
    if (!starts) continue;
    runner.session.begin();
    running++;
  }
  while (running > 0) {
    poll(entries, runners.length);
    for (let index = 0; index < runners.length; index++) {
      if (events[4 * index + 3] === 0) continue;
      const runner = runners[index] as Runner;
      if (!runner.session.link.receiveChunk()) continue;
      const now = clock();
      if (!runner.session.onReply(now)) continue;
      afterIteration(runner, turn, now);
      if (now < deadline && !runner.spent && halt[0] === 0) runner.session.begin();
      else {
        entries[2 * index] = -1;
        running--;
      }
    }
  }
}

export class EventedLoop {
  readonly #runners: Runner[];
  readonly #ledger: Ledger;
  readonly #turn: Turn;
  /** Iterations in flight, and timers for paced ones. */
  #pending = 0;
  #resolve: () => void = () => {};
  #reject: (error: unknown) => void = () => {};

  constructor(runners: Runner[], ledger: Ledger, turn: Turn) {
    this.#runners = runners;
    this.#ledger = ledger;
    this.#turn = turn;
  }

  run(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
      for (const runner of this.#runners) {
        runner.started = false;
        runner.session.link.onReply = () => this.#onReply(runner);
        runner.session.link.onLost = (failure) => this.#fail(failure);
      }
      this.#advance(this.#runners, clock());
    });
  }

  #onReply(runner: Runner): void {
    const now = clock();
    try {
      if (!runner.session.onReply(now)) return;
    } catch (error) {
      this.#fail(error);
      return;
    }
    runner.busy = false;
    this.#pending--;
    afterIteration(runner, this.#turn, now);
    this.#advance(runner.siblings, now);
  }

  #advance(runners: Runner[], now: number): void {
    try {
      for (let index = 0; index < runners.length; index++) this.#startIfDue(runners[index] as Runner, now);
    } catch (error) {
      this.#fail(error);
    }
    if (this.#pending === 0) this.#resolve();
  }

  #startIfDue(runner: Runner, now: number): void {
    const { deadline, halt } = this.#turn;
    if (halt[0] !== 0) this.#clearTimer(runner);
    if (runner.busy || runner.timer || runner.spent || halt[0] !== 0 || runner.tooFarAhead) return;
    if (runner.intervalMs > 0) {
      // Counted from the start, so that timer error never adds up.
      const due = this.#ledger.origin + runner.firstDueMs + runner.session.iterations * runner.intervalMs;
      if (due >= deadline) return;
      if (due > now) {
        this.#wakeAt(runner, due - now);
        return;
      }
      // Past the deadline, only an iteration that is on time may still start: a backlog may not.
      if (now >= deadline && now - due > runner.intervalMs) return;
    } else if (now >= deadline && runner.started) return;
    runner.started = true;
    runner.busy = true;
    this.#pending++;
    runner.session.begin();
  }

  #wakeAt(runner: Runner, delayMs: number): void {
    this.#pending++;
    runner.timer = setTimeout(() => {
      this.#clearTimer(runner);
      this.#advance(runner.siblings, clock());
    }, Math.ceil(delayMs));
  }

  #clearTimer(runner: Runner): void {
    if (!runner.timer) return;
    clearTimeout(runner.timer);
    runner.timer = null;
    this.#pending--;
  }

  #fail(error: unknown): void {
    Atomics.store(this.#turn.halt, 0, 1);
    for (const runner of this.#runners) this.#clearTimer(runner);
    this.#reject(error);
  }
}
