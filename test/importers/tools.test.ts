import { join } from "node:path";
import { expect, test } from "vitest";
import { importFiles } from "../../src/importers/index.js";
import { folderWith } from "../support/folder.js";
import { CONTEXT, codesOf, fixture, importOf, problemsOf, rowsOf } from "./support.js";

const SYSBENCH = fixture("sysbench.txt");
const PGBENCH = fixture("pgbench-select.txt");
const ABORTED = fixture("pgbench-aborted.txt");

test("sysbench gives queries per second, and several runs in a file are rounds", () => {
  const run = importOf({ "old.txt": SYSBENCH + SYSBENCH.replace("28194.06", "100.50"), "new.txt": SYSBENCH });
  expect(rowsOf(run)).toEqual([
    ["old", "sysbench-read-write-20", 1, 2, 28194.06],
    ["old", "sysbench-read-write-20", 2, 2, 100.5],
    ["new", "sysbench-read-write-20", 1, 2, 28194.06],
  ]);
  expect(run.samples[0]).toMatchObject({ ops: 56656, retries: { failed: 2 }, warnings: [] });
});

test("runs with other threads or another script are not rounds of one test", () => {
  const text =
    SYSBENCH + SYSBENCH.replace("threads: 2", "threads: 8") + SYSBENCH.replace("11323", "0") + PGBENCH;
  expect(importOf({ "a.txt": text }).samples.map(({ round }) => round)).toEqual([1, 1, 1, 1]);
});

test("many failed transactions put a warning on the sample", () => {
  const [sample] = importOf({ "a.txt": SYSBENCH.replace(/(ignored errors: +)2/, "$1500") }).samples;
  expect(sample.warnings).toMatchObject([{ code: "imported-failures" }]);
});

test("pgbench gives the rate of the whole run, not of one script", () => {
  expect(rowsOf(importOf({ "a.log": PGBENCH + fixture("pgbench-mixed.txt") }))).toEqual([
    ["a", "pgbench-select-only", 1, 2, 13647.335707],
    ["a", "pgbench-tpcb-like+select-only", 1, 1, 3150.598614],
  ]);
});

test("of the two rates before pgbench 14, the one without connection time counts", () => {
  const lines =
    "tps = 90.5 (including connections establishing)\ntps = 99.5 (excluding connections establishing)";
  expect(importOf({ "a.txt": PGBENCH.replace(/^tps.*/m, lines) }).samples[0].rate).toBe(99.5);
});

test.each([
  ["an aborted pgbench run", ABORTED, /line 2: a pgbench run was aborted/],
  ["an aborted run without its error output", ABORTED.replace(/^pgbench: .*\n/gm, ""), /aborted before/],
  ["a cut pgbench run", PGBENCH.replace(/^tps.*/m, "") + PGBENCH, /line 3: this pgbench run is incomplete/],
  ["a cut sysbench run", SYSBENCH.slice(0, 500) + SYSBENCH, /line 4: this sysbench run has no "queries:"/],
  ["a fatal sysbench error", `${SYSBENCH}FATAL: connection lost`, /a sysbench run was aborted/],
  [
    "a paced sysbench run",
    SYSBENCH.replace("Report", "Target transaction rate: 50/sec\nReport"),
    /limited rate/,
  ],
  ["a paced pgbench run", `${PGBENCH}rate limit schedule lag: avg 0.128 (max 1.430) ms`, /limited rate/],
  ["rounds at different scales", PGBENCH + PGBENCH.replace("factor: 1", "factor: 9"), /other options/],
])("%s is refused", (_, text, message) => {
  expect(problemsOf({ "a.txt": text })).toEqual([expect.stringMatching(message)]);
});

test("variants that ran with different options get a warning", () => {
  const run = importOf({ "a.txt": PGBENCH, "b.txt": PGBENCH.replace("simple", "prepared") });
  expect(codesOf(run)).toEqual(["imported", "imported-options"]);
});

test.each([
  ["old.txt new.TXT", "old new"],
  ["old-1.txt old-2.txt new-1.txt new-2.txt", "old old new new"],
  ["old1 old2 new1 new2", "old old new new"],
  ["pg17.6.run1.log pg17.6.run2.log pg18_r1.log", "pg17.6 pg17.6 pg18"],
  ["pg16-1.txt pg16-2.txt pg17-1.txt", "pg16 pg16 pg17"],
  ["pg16.txt pg17.txt", "pg16 pg17"],
  ["pg-16.txt pg-17.txt mysql-8.txt", "pg-16 pg-17 mysql-8"],
  ["17.0 17.1 18.0 18.1", "17.0 17.1 18.0 18.1"],
  ["workers-1.txt workers-2.txt", "workers-1 workers-2"],
  ["base.txt workers-1.txt workers-2.txt", "base workers-1 workers-2"],
  ["old/out.txt new/out.txt", "old new"],
  ["old/1.txt old/2.txt new/1.txt", "old old new"],
])("the files %s are the variants %s", (files, variants) => {
  const run = importOf(Object.fromEntries(files.split(" ").map((file) => [file, PGBENCH])));
  expect(run.samples.map(({ variant }) => variant)).toEqual(variants.split(" "));
});

test("equal names from different folders are never merged by guess", () => {
  const files = { "old/a.txt": PGBENCH, "old/b.txt": PGBENCH, "new/a.txt": PGBENCH };
  expect(problemsOf(files)).toEqual([expect.stringMatching(/would both be the variant "a".*NAME=FILE/)]);
});

test("NAME=FILE names the variant, even where both hold an equals sign", () => {
  const dir = folderWith({ "jit=on.txt": PGBENCH, "jit=off.txt": PGBENCH });
  const run = importFiles([`pg+jit=on=${join(dir, "jit=on.txt")}`, join(dir, "jit=off.txt")], CONTEXT);
  expect(run.manifest.variants.map(({ name }) => name)).toEqual(["pg+jit=on", "jit=off"]);
});
