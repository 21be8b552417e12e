import type { Profile } from "../../../model/run.js";

/** A frame that this share of a profile's samples pass through is part of its trunk. */
const TRUNK_SHARE = 0.8;

/** From the root down. */
function trunkOf({ stacks }: Profile): string[] {
  const all = Object.entries(stacks).map(([stack, count]) => ({ frames: stack.split(";"), count }));
  const weight = (some: typeof all): number => some.reduce((sum, { count }) => sum + count, 0);
  const heaviest = all.toSorted((a, b) => b.count - a.count)[0]?.frames ?? [];
  const least = TRUNK_SHARE * weight(all);
  return heaviest.filter((name) => weight(all.filter(({ frames }) => frames.includes(name))) >= least);
}

/**
 * Versions reach their main loop by different calls, which would make every frame below it look new.
 * So stacks start at the first frame of the trunks from which they agree.
 */
export function withCommonRoot(profiles: readonly Profile[]): readonly Profile[] {
  const trunks = profiles.map(trunkOf);
  const shared = trunks[0]?.filter((name) => trunks.every((trunk) => trunk.includes(name))) ?? [];
  const pathsFrom = (name: string): Set<string> =>
    new Set(
      trunks.map((trunk) => trunk.slice(trunk.indexOf(name), trunk.indexOf(shared.at(-1) ?? "")).join(";")),
    );
  const root = shared.find((name) => pathsFrom(name).size === 1);
  if (root === undefined || trunks.every(([first]) => first === root)) return profiles;
  return profiles.map((profile) => {
    const stacks = new Map<string, number>();
    for (const [stack, count] of Object.entries(profile.stacks)) {
      const frames = stack.split(";");
      const cut = frames.slice(Math.max(0, frames.indexOf(root))).join(";");
      stacks.set(cut, (stacks.get(cut) ?? 0) + count);
    }
    return { ...profile, stacks: Object.fromEntries(stacks) };
  });
}
