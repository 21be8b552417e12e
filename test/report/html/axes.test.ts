import { expect, it } from "vitest";
import { findAxes } from "../../../src/report/html/data/axes.js";
import { linearScale, ratioScale } from "../../../src/report/html/view/scale.js";
import { type SyntheticVariant, syntheticRun } from "../../support/synthetic-run.js";

function axes(variants: SyntheticVariant[]) {
  return findAxes(syntheticRun({ variants, rounds: 0 }).manifest.variants);
}

const versions = (...list: string[]) => axes(list.map((version, index) => ({ name: `v${index}`, version })));

it("orders versions by number, with a beta before its release", () => {
  expect(versions("18.10", "9.6.24", "18.2", "18beta1")).toEqual([
    {
      name: "version",
      stops: ["9.6.24", "18beta1", "18.2", "18.10"],
      families: [{ name: "", variants: [1, 3, 2, 0] }],
    },
  ]);
});

it("draws no line along fewer than three versions", () => {
  expect(versions("16.1", "17.1", "17.1")).toEqual([]);
});

it("orders a sweep by quantity, with a line for each server, and leaves out variants that are not swept", () => {
  const swept = ["a", "b"].flatMap((server) =>
    ["1GB", "128MB"].map((size) => ({ name: `${server}+work_mem=${size}`, sweep: { work_mem: size } })),
  );
  expect(axes([{ name: "plain" }, ...swept])).toEqual([
    {
      name: "work_mem",
      stops: ["128MB", "1GB"],
      families: [
        { name: "a", variants: [2, 1] },
        { name: "b", variants: [4, 3] },
      ],
    },
  ]);
});

it("draws no line along a sweep of words", () => {
  expect(axes(["on", "off"].map((jit) => ({ name: `a+jit=${jit}`, sweep: { jit } })))).toEqual([]);
});

it("gives a linear scale round ticks that cover its values, even if all are 0", () => {
  expect(linearScale(0, 13_733).ticks).toEqual([0, 5000, 10_000, 15_000]);
  expect(linearScale(0.91, 1.08).ticks).toEqual([0.9, 0.95, 1, 1.05, 1.1]);
  expect(linearScale(0, 0).at(0)).toBe(0);
});

it("puts half and double equally far from 1, and clips an interval that would squeeze the rest", () => {
  const scale = ratioScale([0.5, 1.1], [0.01, 100]);
  expect(scale.ticks).toEqual([0.5, 1, 2]);
  expect(scale.at(0.5) + scale.at(2)).toBeCloseTo(100);
  expect([scale.at(1), scale.at(100), scale.covers(100)]).toEqual([50, 100, false]);
});
