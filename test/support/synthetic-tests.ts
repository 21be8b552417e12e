import type { TestInfo } from "../../src/model/test.js";

function testInfo(
  name: string,
  group: string,
  order: number,
  unit: string,
  headline: TestInfo["headline"],
): TestInfo {
  return {
    name,
    label: name,
    group,
    order,
    unit,
    description: `One iteration of ${name}, with uniform keys`,
    headline,
  };
}

const MICRO_GROUPS = {
  "point queries":
    "hot-points point-query points-covered-pk points-covered-si points-notcovered-pk points-notcovered-si random-points:1000 random-points random-points:10",
  "range queries without aggregation":
    "range-covered-pk range-covered-si range-notcovered-pk range-notcovered-si scan",
  "range queries with aggregation":
    "read-only-count:1000 read-only-distinct:1000 read-only-order:1000 read-only:10000 read-only read-only:10 read-only-simple:1000 read-only-sum:1000",
  writes:
    "delete insert read-write read-write:10 update-index update-inlist update-nonindex update-one update-zipf write-only:10000",
};

export const MICRO_TESTS: TestInfo[] = Object.entries(MICRO_GROUPS)
  .flatMap(([group, names]) => names.split(" ").map((entry) => ({ group, entry })))
  .map(({ group, entry }, order) => {
    const [name, range = "100"] = entry.split(":");
    return testInfo(
      `${name}_range=${range}`,
      group,
      order,
      name === "scan" ? "thousand rows" : "statements",
      null,
    );
  });

export const INSERT_TESTS: TestInfo[] = "l.i0 l.x l.i1 l.i2 qr100 qp100 qr500 qp500 qr1000 qp1000"
  .split(" ")
  .map((name, order) =>
    name.startsWith("l.")
      ? testInfo(name, "load", order, "rows", "insert")
      : testInfo(name, "read-write", order, "queries", "query"),
  );
