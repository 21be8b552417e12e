import { expect, test } from "vitest";
import { resolveExperiment } from "../../src/index.js";
import { runnableForm } from "../../src/suites/features/feature.js";
import { GROUPS } from "../../src/suites/features/groups/index.js";
import { checkFeatures, FEATURES } from "./features-support.js";
import { runSuite } from "./support.js";

test("there are 100 tests or more, each with a name of its own and a result to check", () => {
  const names = [...FEATURES, ...GROUPS].map(({ name }) => name);
  expect(FEATURES.length).toBeGreaterThanOrEqual(100);
  expect(new Set(names).size).toBe(names.length);
  expect(FEATURES.filter(({ gives }) => gives === undefined)).toEqual([]);
});

test("a server's engine, version and parts decide what it can run", () => {
  const reason = (name: string, engine: string, version: string, lacks = []) => {
    const form = runnableForm(
      FEATURES.find((each) => each.name === name),
      { engine, version, lacks },
    );
    return typeof form === "string" ? form : null;
  };
  expect(reason("merge", "postgres", "14.23")).toBe("needs Postgres 15");
  expect(reason("merge", "postgres", "15beta1")).toBeNull();
  expect(reason("intersect", "mysql", "8.0.4")).toBe("needs MySQL 8.0.31");
  expect(reason("copy-in", "mysql", "8.4.2")).toBe("not for MySQL");
  expect(reason("collation-sort", "postgres", "18.1", ["ICU"])).toBe("needs ICU");
});

test("on Postgres 18, every test gives its result by the plan that it states", async () => {
  const { faults, ran } = await checkFeatures("pg@18");
  expect(faults).toEqual([]);
  expect(ran.length).toBeGreaterThanOrEqual(100);
});

test("a run takes a group, and lists what a version cannot run", async () => {
  const { samples, report, text } = await runSuite(
    "pg@14 pg@18 --suite features --tests copy,self-join,merge --rounds 1 --duration 10ms",
  );
  expect([...new Set(samples.map(({ test }) => test))]).toEqual([
    "self-join",
    "copy-in",
    "copy-in-csv",
    "copy-out",
  ]);
  expect(report.cannotRun).toEqual([{ test: "merge", variant: "pg@14", reason: "needs Postgres 15" }]);
  expect(text.replace(/\s+/g, " ")).toContain("merge (needs Postgres 15)");
});

test("later rounds, in which a test connects while the last one ends, keep every sample", async () => {
  const { samples, report } = await runSuite(
    "pg@18 pg@18 --suite features --tests build-btree,build-hash,self-join --rounds 6 --duration 10ms",
  );
  expect(samples).toHaveLength(36);
  const counted = samples.filter(({ counters }) => counters.database.bufferHits !== null);
  expect([...new Set(counted.map(({ round }) => round))]).toEqual([1, 2, 3, 4, 5]);
  const { metrics } = report.results.find(({ test }) => test === "self-join");
  expect(metrics.bufferHitsPerOp).toBeGreaterThan(10);
});

test("under a budget it has more first rounds than a suite of few tests, unless they are given", () => {
  const roundsOf = (options) => resolveExperiment({ variants: ["pg@17", "pg@18"], ...options }).rounds;
  expect(roundsOf({ suite: "micro" })).toBe(5);
  expect(roundsOf({ suite: "features" })).toBe(8);
  expect(roundsOf({ suite: "features", budget: "5m", rounds: 4 })).toBe(4);
});
