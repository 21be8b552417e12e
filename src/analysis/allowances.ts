// Known biases that stay the same in every round, so that the spread between rounds cannot reveal them.
import type { Allowance } from "../model/result.js";
import type { VariantInfo } from "../model/run.js";
import { sum } from "./statistics.js";

interface Rule {
  size: number;
  cause: string;
  applies(side: VariantInfo, other: VariantInfo): boolean;
}

const RULES: Record<Allowance["code"], Rule> = {
  layout: {
    size: 0.01,
    cause: "code layout",
    applies: (side, other) =>
      (side.source === "prefix" || side.relinked === false) &&
      (side.binaryHash === null || side.binaryHash !== other.binaryHash),
  },
  process: {
    size: 0.02,
    cause: "a server that rqps cannot restart",
    applies: (side) => side.source === "url",
  },
};

/** Each bias counts once, whether one side has it or both. */
export function findAllowances(baseline: VariantInfo, variant: VariantInfo): Allowance[] {
  return (Object.entries(RULES) as [Allowance["code"], Rule][])
    .filter(([, { applies }]) => applies(baseline, variant) || applies(variant, baseline))
    .map(([code, { size, cause }]) => ({ variant: variant.name, code, size, cause }));
}

/** What a comparison's interval gains on each side, on the log scale. */
export function logAllowance(baseline: VariantInfo, variant: VariantInfo): number {
  return sum(findAllowances(baseline, variant).map(({ size }) => Math.log1p(size)));
}
