import { expect, it } from "vitest";
import { withCommonRoot } from "../../../src/report/html/data/common-root.js";
import { flameTree } from "../../../src/report/html/data/flame-tree.js";

function profile(stacks: Record<string, number>) {
  return { test: "t", clients: 1, variant: "a", event: "cycles", ops: 1, stacks };
}

const leaf = (name: string, samples: number[]) => ({ name, samples, children: [] });

it("counts a stack's samples in each of its frames, whatever they are called", () => {
  const tree = flameTree(
    [profile({ "main;__proto__": 3, main: 1 }), profile({ "main;constructor": 5 })],
    100,
  );
  expect(tree.children).toEqual([
    { name: "main", samples: [4, 5], children: [leaf("__proto__", [3, 0]), leaf("constructor", [0, 5])] },
  ]);
});

it("keeps a frame that is wide in any variant, and leaves pruned samples in their caller", () => {
  const tree = flameTree([profile({ big: 1000, tiny: 1, new: 1 }), profile({ big: 5, new: 5 })], 3);
  expect(tree).toEqual({
    name: "all",
    samples: [1002, 10],
    children: [leaf("big", [1000, 5]), leaf("new", [1, 5])],
  });
});

it("starts stacks where the versions' calls agree again, and otherwise leaves them whole", () => {
  const older = profile({ "main;loop;scan": 5, "main;loop;send": 4, idle: 1 });
  const newer = profile({ "main;launch;loop;scan": 2, "main;launch;loop;send": 4 });
  expect(withCommonRoot([older, newer]).map(({ stacks }) => stacks)).toEqual([
    { "loop;scan": 5, "loop;send": 4, idle: 1 },
    { "loop;scan": 2, "loop;send": 4 },
  ]);
  const otherPlan = profile({ "main;loop;sort": 9 });
  expect(withCommonRoot([older, otherPlan])).toEqual([older, otherPlan]);
});
