import type { Profile } from "../model/run.js";
import { sum } from "./statistics.js";

/** A function's own `perf` samples per operation, without those of the functions that it calls. */
export interface MovedFunction {
  name: string;
  baseline: number;
  variant: number;
  /** The variant's less the baseline's. */
  change: number;
  /** The change as a fraction of all the baseline's samples per operation; null if it has none. */
  share: number | null;
}

function selfSamplesPerOp({ stacks, ops }: Profile): Map<string, number> {
  const self = new Map<string, number>();
  for (const [stack, count] of Object.entries(stacks)) {
    const leaf = stack.slice(stack.lastIndexOf(";") + 1);
    self.set(leaf, (self.get(leaf) ?? 0) + count / ops);
  }
  return self;
}

/** Largest change first. Empty if a side did no operation, or the two sampled different events. */
export function movedFunctions(baseline: Profile, variant: Profile): MovedFunction[] {
  if (baseline.ops <= 0 || variant.ops <= 0 || baseline.event !== variant.event) return [];
  const [before, after] = [selfSamplesPerOp(baseline), selfSamplesPerOp(variant)];
  const total = sum([...before.values()]);
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((name) => {
      const [was, is] = [before.get(name) ?? 0, after.get(name) ?? 0];
      return {
        name,
        baseline: was,
        variant: is,
        change: is - was,
        share: total > 0 ? (is - was) / total : null,
      };
    })
    .filter(({ change }) => change !== 0)
    .sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
}
