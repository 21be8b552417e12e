import type { Profile } from "../../../model/run.js";

/** A function on a call path. All variants share one tree, so that pruning treats them alike. */
export interface Frame {
  name: string;
  /** Samples in it and in what it calls, one entry per profile. */
  samples: number[];
  children: Frame[];
}

interface Branch {
  samples: number[];
  children: Map<string, Branch>;
}

/** Merges the profiles and keeps fewer than `limit` frames below the root: the widest in any of them. */
export function flameTree(profiles: readonly Profile[], limit: number): Frame {
  const branches: Branch[] = [];
  const sprout = (): Branch => {
    const branch = { samples: profiles.map(() => 0), children: new Map() };
    branches.push(branch);
    return branch;
  };
  const root = sprout();
  profiles.forEach((profile, index) => {
    for (const [stack, count] of Object.entries(profile.stacks)) {
      let branch = root;
      root.samples[index] = (root.samples[index] ?? 0) + count;
      for (const name of stack.split(";")) {
        let child = branch.children.get(name);
        if (!child) {
          child = sprout();
          branch.children.set(name, child);
        }
        child.samples[index] = (child.samples[index] ?? 0) + count;
        branch = child;
      }
    }
  });
  const share = ({ samples }: Branch): number =>
    samples.reduce((most, count, index) => Math.max(most, count / (root.samples[index] || 1)), 0);
  const cutoff = Float64Array.from(branches, share).sort().reverse()[limit] ?? 0;
  const prune = (name: string, branch: Branch): Frame => ({
    name,
    samples: branch.samples,
    children: [...branch.children]
      .filter(([, child]) => share(child) > cutoff)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([childName, child]) => prune(childName, child)),
  });
  return prune("all", root);
}
