import type { Profile, Run } from "../../../src/model/run.js";
import { seededRandom } from "../../support/synthetic-run.js";

/** Gives every test and variant `count` deep stacks. All but the first variant spend extra time in `slow_path`. */
export function addProfiles(run: Run, count: number): Run {
  const random = seededRandom(1);
  const callee = (depth: number) => `function_${depth}_${Math.floor(random() ** 4 * 12)}`;
  const paths = Array.from({ length: count }, () =>
    ["main", ...Array.from({ length: 4 + Math.floor(random() * 16) }, (_, depth) => callee(depth))].join(";"),
  );
  run.profiles = run.manifest.tests.flatMap((test) =>
    run.manifest.variants.map(({ name }, index): Profile => {
      const stacks = Object.fromEntries(paths.map((path) => [path, 1 + Math.floor(random() * 3)]));
      if (index > 0) stacks["main;slow_path"] = count;
      return { test: test.name, clients: 1, variant: name, event: "cpu-clock", ops: 10_000, stacks };
    }),
  );
  return run;
}
