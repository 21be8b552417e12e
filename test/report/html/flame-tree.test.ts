import { expect, it } from "vitest";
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
