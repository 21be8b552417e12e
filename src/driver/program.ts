import type { Choice, Statement } from "../model/statement.js";
import type { Encoder } from "../model/wire.js";
import type { Random } from "./random.js";
import type { LatencyRecorder } from "./recorders.js";

/** Totals of the statements that share a label, over a thread's connections. */
export interface Tally {
  kind: Statement["kind"];
  rows: number;
  latency: LatencyRecorder;
}

/** A statement made ready on one connection. */
export interface ReadyStatement {
  statement: Statement;
  encoder: Encoder;
  tally: Tally;
}

/** Decides which statements make up an iteration. */
export interface Program {
  restart(): void;
  /** Null once the iteration is over. */
  next(): ReadyStatement | null;
}

/** Goes through the choices in order, drawing one sequence from each. */
export class ChoiceProgram implements Program {
  readonly #choices: ReadyStatement[][][];
  readonly #random: Random;
  #choice = 0;
  #sequence: ReadyStatement[] = [];
  #position = 0;

  constructor(choices: Choice[], ready: (statement: Statement) => ReadyStatement, random: Random) {
    this.#choices = choices.map((choice) => choice.map((sequence) => sequence.map(ready)));
    this.#random = random;
  }

  restart(): void {
    this.#choice = 0;
    this.#position = this.#sequence.length;
  }

  next(): ReadyStatement | null {
    if (this.#position === this.#sequence.length) {
      if (this.#choice === this.#choices.length) return null;
      const sequences = this.#choices[this.#choice++] as ReadyStatement[][];
      this.#sequence = sequences[
        sequences.length === 1 ? 0 : this.#random.below(sequences.length)
      ] as ReadyStatement[];
      this.#position = 0;
    }
    return this.#sequence[this.#position++] as ReadyStatement;
  }
}
