import type { TestInfo } from "../model/test.js";
import type { ImportedResult } from "./result.js";

type Traits = Pick<TestInfo, "group" | "unit" | "headline">;

function micro(stems: string, group: string, unit = "statements"): [RegExp, Traits] {
  return [new RegExp(`^(${stems})(\\.pre)?(_range=?\\d+)?$`), { group, unit, headline: null }];
}

/** The test names that published results use, by suite. */
const KNOWN_NAMES: Record<string, [RegExp, Traits][]> = {
  insert: [
    [/^l\.(i\d|x)$/, { group: "load", unit: "rows", headline: "insert" }],
    [/^q[rp]?\d+(\.L?\d+)?$/, { group: "read-write", unit: "queries", headline: "query" }],
  ],
  micro: [
    micro("hot-points|point-query|random-points|points-(not)?covered-(pk|si)", "point queries"),
    micro("range-(not)?covered-(pk|si)", "range queries without aggregation"),
    micro("scan", "range queries without aggregation", "thousand rows"),
    micro("read-only(-[a-z]+)?", "range queries with aggregation"),
    micro("delete|insert|read-write|write-only|update-[a-z]+", "writes"),
  ],
};

/** The tests in the order first seen, and the suite that all their names belong to, if any. */
export function describeTests(results: readonly ImportedResult[]): { suite: string; tests: TestInfo[] } {
  const units = new Map(results.map(({ test, unit }) => [test, unit]));
  const names = [...units.keys()];
  const [suite, known] = Object.entries(KNOWN_NAMES).find(([, patterns]) =>
    names.every((name) => patterns.some(([pattern]) => pattern.test(name))),
  ) ?? ["imported", []];
  const tests = names.map((name, order) => ({
    name,
    label: name,
    group: "imported",
    order,
    unit: units.get(name) ?? "operations",
    description: "Imported from another tool's results",
    headline: null,
    ...known.find(([pattern]) => pattern.test(name))?.[1],
  }));
  return { suite, tests };
}
