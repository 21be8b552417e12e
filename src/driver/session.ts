import type { Stream } from "../model/statement.js";
import type { Encoder, Wire } from "../model/wire.js";
import { makeChoiceProgram } from "./choice-program.js";
import { clock } from "./clock.js";
import { checkAnswer, StatementFailure } from "./failure.js";
import { IterationTimer, type Ledger } from "./ledger.js";
import type { Link } from "./link.js";
import type { Program, ProgramKit, ProgramModule, ReadyStatement } from "./program.js";
import { Random } from "./random.js";
import { SeriesRecorder } from "./recorders.js";
import { integerWriter, type Marks, textWriter, ValueSource } from "./values.js";

const MOST_RETRIES = 100;

export interface SessionParts {
  wire: Wire;
  link: Link;
  stream: Stream;
  marks: Marks;
  ledger: Ledger;
  seed: string;
  /** From 0. */
  client: number;
  runSeed: string;
  /** Shared slots, by which the main thread finds and cancels an overdue statement. */
  sentAt: Float64Array;
  sessionId: Float64Array;
}

async function programOf(stream: Stream, kit: ProgramKit): Promise<Program> {
  const { program } = stream;
  if (!program) return makeChoiceProgram(stream, kit);
  const module: ProgramModule = await import(program.module);
  return module.makeProgram(program.input, kit);
}

/** Runs one stream's iterations on its connection, one statement at a time. It never waits itself. */
export class Session {
  readonly link: Link;
  readonly stream: Stream;
  readonly series = new SeriesRecorder();
  readonly timer: IterationTimer;
  /** Finished iterations, recorded or not. */
  iterations = 0;
  /** When `wake` is due, if the program has paused; otherwise 0. */
  wakeAt = 0;
  /** Set before `begin`: how long the iteration has already waited since its intended start. */
  queuedMs = 0;
  /** How long the last iteration took, without that wait. */
  busyMs = 0;
  readonly program: Program;

  readonly #parts: SessionParts;
  readonly #ledger: Ledger;
  readonly #sentAt: Float64Array;
  readonly #random: Random;
  readonly #values: ValueSource;
  readonly #rollback: Encoder;
  readonly #lookup: Encoder | null;
  /** What the reply in flight belongs to. */
  #current: ReadyStatement | "lookup" | "rollback" = "lookup";
  #iterationStart = 0;
  #iterationOps = 0;
  #attempts = 0;
  #pauseMs = 0;
  /** In place of the shared slot while the variant's clock stands still, so that no deadline passes. */
  #parkedSentAt = 0;
  readonly #visits: boolean;
  #suspendAt = Infinity;
  /** When it stopped between two statements of a visit, or 0. */
  #suspendedSince = 0;

  private constructor(parts: SessionParts, random: Random, values: ValueSource, program: Program) {
    this.#random = random;
    this.#parts = parts;
    this.link = parts.link;
    this.stream = parts.stream;
    this.#ledger = parts.ledger;
    this.timer = new IterationTimer(parts.ledger, parts.stream.headline);
    this.#sentAt = parts.sentAt;
    this.#values = values;
    this.#visits = parts.stream.reconnect !== undefined;
    this.program = program;
    this.#rollback = parts.wire.literal(["ROLLBACK"]);
    this.#lookup = parts.stream.lookup ? parts.wire.literal([parts.stream.lookup.sql]) : null;
  }

  /** Runs the stream's set-up and first lookup, and prepares its statements. */
  static async prepare(parts: SessionParts): Promise<Session> {
    const { wire, link, stream, ledger } = parts;
    const random = new Random(parts.seed);
    const values = new ValueSource(random, parts.marks);
    for (const sql of stream.setup ?? []) await link.query(sql);
    let prepared = 0;
    const kit: ProgramKit = {
      ...parts,
      scanner: link.scanner,
      random,
      tallyOf: (statement) => ledger.tallyOf(statement),
      integer: integerWriter,
      text: textWriter,
      query: (sql) => link.query(sql, true).then(() => link.scanner.row),
      async ready(statement): Promise<ReadyStatement> {
        const sql = values.parts(statement.sql);
        const encoder =
          statement.protocol === "prepared"
            ? await wire.prepare(
                sql,
                prepared++,
                (message) => link.request(message),
                link.scanner,
                statement.isRead,
              )
            : wire.literal(sql, statement.input);
        return { statement, encoder, tally: ledger.tallyOf(statement) };
      },
    };
    const program = await programOf(stream, kit);
    const session = new Session(parts, random, values, program);
    if (stream.lookup) {
      await link.query(stream.lookup.sql, true);
      session.#keepLookup();
    }
    return session;
  }

  /** Whether an iteration awaits a reply or the end of a pause. */
  get busy(): boolean {
    return this.timer.busy && this.#suspendedSince === 0;
  }

  /** Hangs up, untimed. */
  async leave(): Promise<void> {
    this.#sentAt[0] = clock();
    this.link.hangUp();
    await this.link.reply();
    this.#sentAt[0] = this.#parts.sessionId[0] = 0;
  }

  /** With a seed, draws from it and logs the replies. With null, goes back to the session's own. */
  checkReads(seed: string | null): void {
    this.#random.reseed(seed ?? this.#parts.seed);
    this.program.logging = seed !== null;
  }

  /** Ends a slice. Returns how long its statement has been in flight, or 0. */
  park(now: number): number {
    this.#parkedSentAt = this.#sentAt[0] as number;
    this.#sentAt[0] = 0;
    return this.#parkedSentAt > 0 ? now - this.#parkedSentAt : 0;
  }

  /** Begins a slice. The pause before it is no part of any latency or sleep. */
  resume(start: number, pausedMs: number, suspendAt: number): void {
    this.#suspendAt = suspendAt;
    if (this.#suspendedSince > 0) this.#suspendedSince += pausedMs;
    this.timer.resume(start, pausedMs);
    this.#iterationStart += pausedMs;
    if (this.wakeAt > 0) this.wakeAt += pausedMs;
    if (this.#parkedSentAt > 0) this.#sentAt[0] = this.#parkedSentAt + pausedMs;
  }

  /** Sends the first statement of an iteration, unless the program pauses first. A suspended visit goes on instead. */
  begin(): void {
    if (this.#suspendedSince > 0) {
      this.#iterationStart += clock() - this.#suspendedSince;
      this.#suspendedSince = 0;
      this.#sendNext();
      return;
    }
    this.timer.begin();
    const every = this.stream.lookup?.everyIterations ?? 0;
    if (this.#lookup && this.iterations > 0 && this.iterations % every === 0) {
      this.#current = "lookup";
      this.#send(this.#lookup, true);
    } else this.#beginIteration();
  }

  /** Takes a complete reply. Returns true if the iteration is over or suspended, and has otherwise sent the next statement or paused. */
  onReply(now: number): boolean {
    const current = this.#current;
    const failed = this.link.scanner.errorCode !== null;
    if (failed && !this.program.survives?.()) this.#onError();
    else if (current === "lookup") {
      this.#keepLookup();
      this.#beginIteration();
    } else if (current === "rollback") this.#attempt();
    else {
      if (!failed) this.#confirm(current, now);
      if (this.#visits && this.#suspendsVisit(current, now)) return true;
      if (this.#sendNext()) return false;
      this.#endIteration(now);
      return true;
    }
    return false;
  }

  /** Ends a pause, and goes on as `onReply` does. Oversleeping is the client's fault, and is no part of the latency. */
  wake(now: number): boolean {
    this.#iterationStart += now - this.wakeAt;
    this.wakeAt = 0;
    if (this.#sendNext()) return false;
    this.#endIteration(now);
    return true;
  }

  /** A visit may be long, and is never tried again, so its operations count as they come. */
  #suspendsVisit({ statement: { kind } }: ReadyStatement, now: number): boolean {
    this.#parts.sessionId[0] = this.link.sessionId;
    if (this.timer.recorded) this.series.count(this.#ledger.secondOf(now), this.#iterationOps);
    this.#ledger.ops += this.#iterationOps;
    this.#iterationOps = 0;
    if (now < this.#suspendAt || kind === "connect" || kind === "disconnect") return false;
    this.#sentAt[0] = 0;
    this.#suspendedSince = now;
    return true;
  }

  #beginIteration(): void {
    this.#attempts = 0;
    this.program.choose?.();
    this.#attempt();
    this.#iterationStart = this.wakeAt > 0 ? this.wakeAt - this.#pauseMs : (this.#sentAt[0] as number);
  }

  #attempt(): void {
    this.#iterationOps = this.program.ops ?? 0;
    this.program.restart();
    // An iteration that sends nothing ends as if it had slept for no time.
    if (!this.#sendNext()) this.#pause(0);
  }

  #sendNext(): boolean {
    const { program } = this;
    const next = program.next();
    if (next !== null) {
      this.#current = next;
      this.#values.beginStatement();
      this.#send(next.encoder, program.captures === true || next.statement.answer !== undefined);
    } else if (program.pauseMs !== undefined && program.pauseMs >= 0) this.#pause(program.pauseMs);
    else return false;
    return true;
  }

  #pause(ms: number): void {
    this.#sentAt[0] = 0;
    this.#pauseMs = ms;
    this.wakeAt = clock() + ms;
  }

  #send(encoder: Encoder, capture: boolean): void {
    const length = encoder.encode();
    this.link.scanner.expect(capture);
    this.#sentAt[0] = clock();
    const kind = this.#visits && (this.#current as ReadyStatement).statement.kind;
    if (kind === "connect") this.link.logIn();
    else if (kind === "disconnect") this.link.hangUp();
    else this.link.send(encoder.buffer, length);
  }

  #confirm({ statement, tally }: ReadyStatement, now: number): void {
    const { rows, row } = this.link.scanner;
    if (rows < statement.rows.min || rows > statement.rows.max) throw wrongRows(statement, rows);
    if (statement.answer !== undefined) checkAnswer(statement, row);
    if (!this.timer.recorded) return;
    const us = (now - (this.#sentAt[0] as number)) * 1000;
    this.#iterationOps += statement.ops === "rows" ? rows : statement.ops;
    tally.rows += rows;
    tally.latency.record(us);
    this.series.statement(this.#ledger.secondOf(now), us);
  }

  /** Operations count only now, so that a transaction that was rolled back counts for nothing. */
  #endIteration(now: number): void {
    const ledger = this.#ledger;
    this.iterations++;
    this.#sentAt[0] = 0;
    this.busyMs = now - this.#iterationStart;
    this.timer.end(now);
    if (!this.timer.recorded) return;
    this.series.count(ledger.secondOf(this.#iterationStart), this.#iterationOps);
    if (!this.stream.headline) return;
    ledger.ops += this.#iterationOps;
    const us = (this.queuedMs + this.busyMs) * 1000;
    ledger.iterations.record(us);
    const { transaction, rolledBack = false } = this.program;
    if (transaction !== undefined)
      ledger.recordTransaction(transaction, us, this.#iterationOps, rolledBack, this.#attempts);
  }

  #onError(): void {
    const { errorMessage, inTransaction } = this.link.scanner;
    const code = this.link.scanner.errorCode as string;
    const current = this.#current;
    const curable = this.#parts.wire.retryCodes.includes(code) && (this.program.retries?.(code) ?? true);
    if (typeof current === "string" || !curable || this.#visits) {
      throw new StatementFailure(
        code,
        `${typeof current === "string" ? current : current.statement.label}: ${this.program.describeError?.(code, errorMessage) ?? errorMessage}`,
      );
    }
    const { mostRetries = MOST_RETRIES } = this.program;
    if (++this.#attempts > mostRetries) {
      throw new StatementFailure(code, `${errorMessage}, still after ${mostRetries} retries`);
    }
    const { retries } = this.#ledger;
    if (this.timer.recorded) retries[code] = (retries[code] ?? 0) + 1;
    if (inTransaction) {
      this.#current = "rollback";
      this.#send(this.#rollback, false);
    } else this.#attempt();
  }

  #keepLookup(): void {
    const { lookup } = this.stream;
    if (lookup) this.#parts.marks[lookup.into] = Number(this.link.scanner.row[0] ?? 0);
  }
}

function wrongRows(
  { label, rows: { min, max } }: ReadyStatement["statement"],
  rows: number,
): StatementFailure {
  const expected = min === max ? `${min}` : `${min} to ${max}`;
  return new StatementFailure("row-count", `${label}: ${rows} rows, where there should be ${expected}`);
}
