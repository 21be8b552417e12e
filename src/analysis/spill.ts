import type { MeasuredSample } from "../model/sample.js";
import { type Pair, readPairs } from "./cells.js";
import { estimateMean, excludesZero } from "./statistics.js";

/** How far a server's idle-time work can have moved the ratio in its favour. */
function idleShare({ counters, clients }: MeasuredSample): number | null {
  if (!counters?.idle || counters.idle.seconds <= 0) return null;
  const cpus = counters.host?.cpuCount ?? 1;
  const share = counters.idle.cpuUs / 1e6 / counters.idle.seconds / Math.min(clients, cpus);
  // With no CPU to spare, it counts twice: the server escapes that work, and its rival pays for it.
  return clients >= cpus ? 2 * share : share;
}

/**
 * How far unequal idle-time work can have moved the ratio, as a fraction. It is 0 unless the difference
 * passes the same test as the ratio itself, so noise between identical variants never counts.
 */
export function measureSpill(pairs: readonly Pair[], family: number): number {
  const differences = readPairs(pairs, idleShare).map(([baseline, variant]) => variant - baseline);
  if (differences.length === 0) return 0;
  const estimate = estimateMean(differences);
  return excludesZero(estimate, family) ? Math.abs(estimate.centre) : 0;
}
