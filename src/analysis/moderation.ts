// With few rounds, a test's own spread is mostly luck, and the other tests' spreads say something about it.
// This is Smyth's moderated t (2004), held back so that it survives spreads that are far from alike.
import jStat from "jstat";
import { solve } from "./solve.js";
import { type Estimate, estimateMean, halfWidth, mean, studentT } from "./statistics.js";

const FEWEST_COMPARISONS = 6;
/** Below this critical value, the charge for borrowing outweighs the gain. */
const WORTHWHILE_T = 6.5;
/** However alike the spreads look, a few far noisier tests may hide among them. */
const MOST_FREEDOM = 3;
/** Borrowing as many degrees of freedom as a test has of its own adds this many times the family to it. */
const CHARGE = 4;
/** Borrowed freedom is rounded down to this, so that few critical values need computing. */
const FREEDOM_STEP = 0.05;

/** What a table's spreads have in common, and the degrees of freedom that it is worth. */
export interface SharedSpread {
  variance: number;
  freedom: number;
}

/** The mean and variance of the log of a variance estimate whose true value is 1. */
function logVarianceMoments(freedom: number): { centre: number; variance: number } {
  const shape = freedom / 2;
  const step = shape / 1000;
  const [below, above] = [jStat.gammaln(shape - step), jStat.gammaln(shape + step)];
  return {
    centre: (above - below) / (2 * step) - Math.log(shape),
    variance: (above - 2 * jStat.gammaln(shape) + below) / step ** 2,
  };
}

/** Null if the table is too small, or its spreads too unlike, to share anything. */
export function shareSpread(estimates: readonly Estimate[]): SharedSpread | null {
  const logs = estimates.flatMap(({ rounds, spread }) => {
    if (!spread || rounds < 3) return [];
    const luck = logVarianceMoments(rounds - 1);
    return [{ unbiased: 2 * Math.log(spread) - luck.centre, luck: luck.variance }];
  });
  if (logs.length < FEWEST_COMPARISONS) return null;
  const { centre, spread } = estimateMean(logs.map(({ unbiased }) => unbiased));
  const beyondLuck = (spread ?? 0) ** 2 - mean(logs.map(({ luck }) => luck));
  const fitted = solve((freedom) =>
    freedom >= MOST_FREEDOM ? 1 : beyondLuck - logVarianceMoments(freedom).variance,
  );
  const freedom = Math.floor(fitted / FREEDOM_STEP) * FREEDOM_STEP;
  if (freedom === 0) return null;
  return { variance: Math.exp(centre + logVarianceMoments(freedom).centre), freedom };
}

/** As `halfWidth`. A spread is raised towards the shared one, never lowered. */
export function moderatedHalfWidth(
  estimate: Estimate,
  family: number,
  shared: SharedSpread | null,
): number | null {
  const { rounds, spread } = estimate;
  const own = rounds - 1;
  if (shared === null || spread === null || rounds < 3 || studentT(own, family) < WORTHWHILE_T) {
    return halfWidth(estimate, family);
  }
  const freedom = own + shared.freedom;
  const pooled = (own * spread ** 2 + shared.freedom * shared.variance) / freedom;
  const t = studentT(freedom, family * (1 + (CHARGE * shared.freedom) / own));
  return t * Math.sqrt(Math.max(pooled, spread ** 2) / rounds);
}
