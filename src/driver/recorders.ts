import {
  BUCKET_BOUNDS_US,
  BUCKET_NAMES,
  encodeHistogram,
  type Latency,
  newHistogram,
} from "../model/latency.js";
import type { Series } from "../model/sample.js";

export class LatencyRecorder {
  #count = 0;
  #sumUs = 0;
  #minUs = Infinity;
  #maxUs = 0;
  readonly #buckets = new Float64Array(BUCKET_NAMES.length);
  readonly #histogram = newHistogram();

  record(us: number): void {
    this.#count++;
    this.#sumUs += us;
    if (us < this.#minUs) this.#minUs = us;
    if (us > this.#maxUs) this.#maxUs = us;
    let bucket = 0;
    while (bucket < BUCKET_BOUNDS_US.length && us > (BUCKET_BOUNDS_US[bucket] as number)) bucket++;
    (this.#buckets[bucket] as number)++;
    this.#histogram.recordValue(Math.round(us * 1000));
  }

  result(): Latency | null {
    if (this.#count === 0) return null;
    return {
      count: this.#count,
      sumUs: toNanosecond(this.#sumUs),
      minUs: toNanosecond(this.#minUs),
      maxUs: toNanosecond(this.#maxUs),
      buckets: [...this.#buckets],
      histogram: encodeHistogram(this.#histogram),
    };
  }
}

function toNanosecond(us: number): number {
  return Math.round(us * 1000) / 1000;
}

/** Two numbers per second of one connection. */
export class SeriesRecorder {
  readonly #counts: number[] = [];
  /** -1 where no statement ended. */
  readonly #maxUs: number[] = [];

  statement(second: number, us: number): void {
    while (this.#counts.length <= second) {
      this.#counts.push(0);
      this.#maxUs.push(-1);
    }
    if (us > (this.#maxUs[second] as number)) this.#maxUs[second] = us;
  }

  /** Follows a `statement` in the same second. */
  count(second: number, ops: number): void {
    (this.#counts[second] as number) += ops;
  }

  result(): Pick<Series, "counts" | "maxUs"> {
    return { counts: this.#counts, maxUs: this.#maxUs.map((us) => (us < 0 ? null : Math.ceil(us))) };
  }
}
