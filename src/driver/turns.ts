import { Random } from "./random.js";

/** A variant that is nearly level with the others sits a turn out, rather than run a sliver. */
const SHORTEST_SLICE_SHARE = 0.25;

/** A stretch of a test's turns, which are numbered from 1. Times are on each variant's own clock. */
export interface Turns {
  first: number;
  count: number;
  sliceSeconds: number;
  totalSeconds: number;
  seed: string;
}

/**
 * Who runs next, and for how many seconds. Each turn, in a new random order, brings every clock up to the
 * same mark, so one that overran waits for the others. `clockOf` gives null for one that has dropped out.
 */
export function* slicesOf<T>(
  { first, count, sliceSeconds, totalSeconds, seed }: Turns,
  takers: readonly T[],
  clockOf: (taker: T) => number | null,
): Generator<[T, number]> {
  const random = new Random(`${seed}/${first}`);
  for (let turn = first; turn < first + count; turn++) {
    const mark = Math.min(turn * sliceSeconds, totalSeconds);
    const shortest = mark < totalSeconds ? sliceSeconds * SHORTEST_SLICE_SHARE : 0;
    const waiting = [...takers];
    while (waiting.length > 0) {
      const taker = waiting.splice(random.below(waiting.length), 1)[0] as T;
      const seconds = mark - (clockOf(taker) ?? mark);
      if (seconds > shortest) yield [taker, seconds];
    }
  }
}
