import { type MovedFunction, movedFunctions } from "../../../analysis/index.js";
import type { Profile } from "../../../model/run.js";
import { withCommonRoot } from "./common-root.js";
import { type Frame, flameTree } from "./flame-tree.js";

/** The profiles of one test. Every list has an entry per profile, in the order of the tree's counts. */
export interface CaseProfiles {
  sides: { variant: number; event: string; ops: number }[];
  tree: Frame;
  /** By baseline, then by the other side. */
  moved: MovedFunction[][][];
}

const MOST_MOVED = 10;

/** Each pair of profiles is compared, so their stacks are cut down to the last frame once, beforehand. */
function leavesOnly(profile: Profile): Profile {
  const leaves = new Map<string, number>();
  for (const [stack, count] of Object.entries(profile.stacks)) {
    const leaf = stack.slice(stack.lastIndexOf(";") + 1);
    leaves.set(leaf, (leaves.get(leaf) ?? 0) + count);
  }
  return { ...profile, stacks: Object.fromEntries(leaves) };
}

function shorten(value: number): number {
  return Number(value.toPrecision(4));
}

function mostMoved(baseline: Profile, other: Profile): MovedFunction[] {
  return movedFunctions(baseline, other)
    .slice(0, MOST_MOVED)
    .map(({ name, baseline, variant, change, share }) => ({
      name,
      baseline: shorten(baseline),
      variant: shorten(variant),
      change: shorten(change),
      share: share && shorten(share),
    }));
}

export function caseProfiles(
  profiles: readonly Profile[],
  variants: readonly string[],
  frames: number,
): CaseProfiles | null {
  const ordered = variants.flatMap(
    (name) =>
      profiles.find(({ variant, stacks }) => variant === name && Object.keys(stacks).length > 0) ?? [],
  );
  if (ordered.length === 0) return null;
  const flat = ordered.map(leavesOnly);
  return {
    sides: ordered.map(({ variant, event, ops }) => ({ variant: variants.indexOf(variant), event, ops })),
    tree: flameTree(withCommonRoot(ordered), frames),
    moved: flat.map((baseline) => flat.map((other) => mostMoved(baseline, other))),
  };
}
