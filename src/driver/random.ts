import { createHash } from "node:crypto";

const TWO_TO_32 = 2 ** 32;
/** Up to here, 32 random bits leave no value more than 0.025% likelier than another. */
const NARROW_RANGE = 2 ** 20;

/** Chris Doty-Humphrey's Small Fast Counting generator, seeded by a name. */
export class Random {
  readonly #state = new Int32Array(4);

  constructor(seed: string) {
    this.reseed(seed);
  }

  reseed(seed: string): void {
    const digest = createHash("sha256").update(seed).digest();
    this.#state.set([0, 4, 8, 12].map((at) => digest.readInt32LE(at)));
  }

  /** 32 random bits, as a signed integer. */
  bits(): number {
    const state = this.#state;
    const b = state[1] as number;
    const c = state[2] as number;
    const counter = state[3] as number;
    const result = ((state[0] as number) + b + counter) | 0;
    state[0] = b ^ (b >>> 9);
    state[1] = c + (c << 3);
    state[2] = ((c << 21) | (c >>> 11)) + result;
    state[3] = counter + 1;
    return result;
  }

  /** From 0 up to but excluding 1, with 53 random bits. */
  fraction(): number {
    return ((this.bits() >>> 11) * TWO_TO_32 + (this.bits() >>> 0)) / 2 ** 53;
  }

  /** An integer from 0 up to but excluding `bound`, which may be as large as 2^53. */
  below(bound: number): number {
    if (bound <= NARROW_RANGE) return (((this.bits() >>> 0) * bound) / TWO_TO_32) | 0;
    return Math.floor(this.fraction() * bound);
  }

  shuffled<T>(items: readonly T[]): T[] {
    const order = [...items];
    for (let last = order.length - 1; last > 0; last--) {
      const other = this.below(last + 1);
      [order[last], order[other]] = [order[other] as T, order[last] as T];
    }
    return order;
  }
}

/** Draws 1..count by rejection-inversion (Hörmann and Derflinger, 1996), in constant time and space. */
export class Zipf {
  readonly #count: number;
  readonly #exponent: number;
  readonly #lowest: number;
  readonly #highest: number;

  /** The exponent is positive and not 1. */
  constructor(count: number, exponent: number) {
    this.#count = count;
    this.#exponent = exponent;
    this.#lowest = this.#area(1.5) - 1;
    this.#highest = this.#area(count + 0.5);
  }

  draw(random: Random): number {
    const power = 1 - this.#exponent;
    for (;;) {
      const area = this.#lowest + random.fraction() * (this.#highest - this.#lowest);
      const real = (area * power) ** (1 / power);
      const rank = Math.min(this.#count, Math.max(1, Math.round(real)));
      if (real >= rank || area >= this.#area(rank + 0.5) - rank ** -this.#exponent) return rank;
    }
  }

  /** An antiderivative of x^-exponent. */
  #area(x: number): number {
    return x ** (1 - this.#exponent) / (1 - this.#exponent);
  }
}
