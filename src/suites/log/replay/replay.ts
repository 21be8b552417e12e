// Decides what each round runs: it tries every shape on every server, and gives all the same executions to time.

import { withoutValues } from "../../../common/error-words.js";
import { codeOf } from "../../../common/errors.js";
import { StatementFailure } from "../../../driver/failure.js";
import { Random } from "../../../driver/random.js";
import type { LogDialect } from "../../../model/log.js";
import { type Rehearsed, type Reply, type Stage, TIMED_OUT } from "../../../model/rehearsal.js";
import type { Fault, Reads } from "../../../model/sample.js";
import type { Client } from "../../../model/statement.js";
import type { Shape } from "../reading/survey.js";
import { examplesOf } from "./examples.js";
import { type Outcome, Player, WOULD_WRITE } from "./player.js";
import type { Performance } from "./program.js";
import { Digest, promiseOf } from "./rows.js";

/** Always the compiled file, because a worker cannot load TypeScript. */
const PROGRAM = new URL("../../../../dist/suites/log/replay/program.js", import.meta.url).href;
/** Postgres may choose another plan for a prepared statement's sixth execution. */
const EXECUTIONS_TO_SETTLE = 6;
/** A slower shape needs no warm connection, and gets no executions beyond its time. */
const QUICK_SECONDS = 0.05;
/** How much longer than its time a shape may take to follow another server's executions. */
const PATIENCE = 20;
const ROUNDS_THAT_CHECK_ROWS = 3;
const MOST_CHECKED_EXECUTIONS = 20;
export const WRITES_REFUSED =
  "it writes, and a URL's server is not rqps's own. Give --log-writes to run it and roll it back";

export interface ReplayOptions {
  shapes: Shape[];
  dialect: LogDialect;
  /** For all shapes, on one server in one round. */
  seconds: number;
  secret: string;
  mayWrite: boolean;
  showsValues: boolean;
}

/** What a round's servers have agreed on for one shape. Positions are in `samples`. */
interface Part {
  shape: Shape;
  samples: Shape["samples"];
  seconds: number;
  /** How many the first server tried. */
  tried?: number;
  /** Every server tries these. */
  failed: Set<number>;
  /** By server: how long each took, with what stands around it. */
  costs: number[][];
  timed?: { count: number; cycles: number; isQuick: boolean };
}

function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

/** The executions that every server has got through, as often as they fit in the shape's time. */
function timedOf({ costs, seconds }: Part): NonNullable<Part["timed"]> {
  const count = Math.min(...costs.map(({ length }) => length));
  const cost = Math.max(...costs.map((own) => sum(own.slice(0, count))));
  return { count, cycles: Math.max(1, Math.round(seconds / cost)), isQuick: cost / count < QUICK_SECONDS };
}

export class Replay {
  readonly #options: ReplayOptions;
  /** By shape: the slowest server's latest time for one execution. */
  readonly #costs = new Map<Shape, Map<string, number>>();
  /** By variant and shape: what hung or brought the server down, and is not tried again. */
  readonly #fatal = new Map<string, Fault>();
  #round: { seed: string; parts: Part[] } | undefined;

  constructor(options: ReplayOptions) {
    this.#options = options;
  }

  async rehearse(stage: Stage): Promise<Rehearsed> {
    const { dialect, mayWrite, shapes } = this.#options;
    const player = new Player(stage, dialect, mayWrite);
    await player.open(shapes.some(({ kind }) => kind === "commit"));
    const parts = this.#partsOf(stage.seed);
    const played = new Map<Part, Outcome[]>();
    const faults: Fault[] = [];
    const reads: Reads[] = [];
    for (const part of parts) {
      const { shape } = part;
      const key = `${stage.variant}\n${shape.name}`;
      try {
        if (!this.#fatal.has(key) && stage.round <= ROUNDS_THAT_CHECK_ROWS)
          reads.push(...(await this.#checkRows(part, player, key)));
        if (!this.#fatal.has(key)) played.set(part, await this.#tryOut(part, player, key, stage.variant));
      } catch (error) {
        const message = "it ended the session, or the server";
        this.#fatal.set(key, { statement: shape.name, message, executions: [] });
        throw new StatementFailure(codeOf(error) ?? "error", `${shape.name}: ${message}`);
      }
      const fatal = this.#fatal.get(key);
      if (fatal) played.delete(part);
      faults.push(...(fatal ? [fatal] : this.#faultsIn(shape, played.get(part) ?? [])));
    }
    for (const [key, error] of player.refused) {
      const statement = dialect.databases?.use("").key === key ? "USE …" : `SET ${key}`;
      faults.push({ statement, message: this.#describe(error, statement), executions: [] });
    }
    const examples = [...played].flatMap(([{ shape }, outcomes]) =>
      shape.kind === "commit" ? [] : examplesOf(shape.name, outcomes, dialect),
    );
    if (![...played.values()].flat().some(({ error, act }) => !error && act.after.length > 0)) {
      const [first] = faults;
      throw new StatementFailure(
        "no-work",
        `no statement of the log runs. Is the data loaded, with --setup? ${first?.statement}: ${first?.message}`,
      );
    }
    return { clients: () => this.#clientsOf(played, stage.seed), findings: { reads, faults }, examples };
  }

  /** Half of the time goes to all shapes alike, and half by their weight in the workload. */
  #partsOf(seed: string): Part[] {
    if (this.#round?.seed === seed) return this.#round.parts;
    const { shapes, seconds } = this.#options;
    const weights = shapes.map(
      (shape) =>
        shape.calls * (this.#costs.size === 0 ? 1 : Math.max(0, ...(this.#costs.get(shape)?.values() ?? []))),
    );
    const total = sum(weights) || 1;
    const parts = shapes.map((shape, index) => ({
      shape,
      // Values are luck too, so each round draws its own.
      samples: new Random(`${seed}/${shape.name}`).shuffled(shape.samples),
      seconds: (seconds * (1 / shapes.length + (weights[index] as number) / total)) / 2,
      failed: new Set<number>(),
      costs: [],
    }));
    this.#round = { seed, parts };
    return parts;
  }

  #describe(error: NonNullable<Reply["error"]>, text: string): string {
    if (error.code === WOULD_WRITE) return WRITES_REFUSED;
    if (error.code === TIMED_OUT) return error.message;
    return this.#options.showsValues ? `${error.message} (${error.code})` : withoutValues(error, text);
  }

  #hangs({ error }: Outcome, { name }: Shape, key: string): boolean {
    if (error?.code === TIMED_OUT)
      this.#fatal.set(key, { statement: name, message: error.message, executions: [] });
    return error?.code === TIMED_OUT;
  }

  /** With the same values in every round, so that a statement whose rows vary by themselves gives itself away. */
  async #checkRows({ shape, seconds }: Part, player: Player, key: string): Promise<Reads[]> {
    const { dialect, secret } = this.#options;
    const promise = promiseOf(shape.samples[0]?.sql ?? "", dialect);
    if (promise === "nothing" || shape.kind === "commit") return [];
    const reads: Reads = { statement: shape.name, doubtful: true, rows: [], digests: [] };
    const end = performance.now() + 2000 * seconds;
    for (const sample of shape.samples.slice(0, MOST_CHECKED_EXECUTIONS)) {
      const digest = new Digest(secret);
      const outcome = await player.play(shape.kind, sample, promise === "rows" ? digest.add : undefined);
      if (this.#hangs(outcome, shape, key) || outcome.error) break;
      reads.rows.push(outcome.rows);
      reads.digests.push(digest.value);
      if (performance.now() > end) break;
    }
    return reads.rows.length > 0 ? [reads] : [];
  }

  /** The round's first server tries as many as fit in the shape's time, and the others follow it. */
  async #tryOut(part: Part, player: Player, key: string, variant: string): Promise<Outcome[]> {
    const { shape, samples, failed } = part;
    const outcomes: Outcome[] = [];
    const costs: number[] = [];
    const least = samples[0]?.named ? EXECUTIONS_TO_SETTLE : 1;
    const limit = part.tried === undefined ? part.seconds : Math.max(QUICK_SECONDS, PATIENCE * part.seconds);
    const lastFailed = Math.max(-1, ...failed);
    let spent = 0;
    for (let at = 0; at < (part.tried ?? Math.max(least, samples.length)); at++) {
      const isDue = at === 0 || at <= lastFailed || (at < least && spent / at < QUICK_SECONDS);
      if (spent > limit && !isDue) break;
      const outcome = await player.play(shape.kind, samples[at % samples.length] as Shape["samples"][number]);
      if (this.#hangs(outcome, shape, key)) return [];
      if (outcome.error) failed.add(at);
      outcomes.push(outcome);
      costs.push(outcome.wholeSeconds);
      spent += outcome.wholeSeconds;
    }
    part.tried ??= outcomes.length;
    const good = outcomes.filter(({ error }) => !error);
    if (good.length === 0) return outcomes;
    part.costs.push(costs);
    const mean = sum(good.map(({ seconds }) => seconds)) / good.length;
    this.#costs.set(shape, (this.#costs.get(shape) ?? new Map<string, number>()).set(variant, mean));
    return outcomes;
  }

  #faultsIn({ name, text }: Shape, outcomes: Outcome[]): Fault[] {
    const error = outcomes.find((outcome) => outcome.error)?.error;
    const executions = outcomes.flatMap((outcome, at) => (outcome.error ? [at] : []));
    return error ? [{ statement: name, message: this.#describe(error, text), executions }] : [];
  }

  #clientsOf(played: Map<Part, Outcome[]>, seed: string): Client[] {
    const acts: Performance["acts"] = [];
    const [warming, timed]: [number[], number[]] = [[], []];
    for (const [part, outcomes] of played) {
      if (outcomes.every(({ error }) => error)) continue;
      part.timed ??= timedOf(part);
      const { count, cycles, isQuick } = part.timed;
      const good = outcomes.slice(0, count).filter(({ error }) => !error);
      const own = good.map(({ act }) => acts.push({ ...act, label: part.shape.name }) - 1);
      const warm = !isQuick || own.length === 0 ? 0 : good[0]?.execution.named ? EXECUTIONS_TO_SETTLE : 1;
      for (let at = 0; at < warm; at++) warming.push(own[at % own.length] as number);
      for (let cycle = 0; cycle < cycles; cycle++) timed.push(...own);
    }
    const order = [...warming, ...new Random(`${seed}/order`).shuffled(timed)];
    const input: Performance = { acts, order, warming: warming.length };
    return [
      [
        {
          of: "ops",
          headline: true,
          iteration: [],
          limit: order.length,
          program: { module: PROGRAM, input, prepares: false },
        },
      ],
    ];
  }
}
