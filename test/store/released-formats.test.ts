// Each folder under fixtures/runs was written by a release. None may ever be edited.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { analyse } from "../../src/analysis/index.js";
import { RUN_FORMAT } from "../../src/model/run.js";
import { FORMATS, render } from "../../src/report/index.js";
import { loadRun } from "../../src/store/index.js";

const FOLDER = "test/fixtures/runs";

test("there is a run of every format", () => {
  expect(readdirSync(FOLDER)).toEqual(
    Array.from({ length: RUN_FORMAT }, (_, index) => `format-${index + 1}`),
  );
});

test("a run of format 1 opens whole, and renders in every format", async () => {
  const run = await loadRun(`${FOLDER}/format-1`);
  const { partial, results, warnings } = analyse(run);
  expect([run.samples.length, partial]).toEqual([8, false]);
  expect(warnings.map(({ code }) => code)).not.toContain("damaged-file");
  expect(results).toMatchObject([
    { test: "l.i1", variant: "pg@17", rounds: 2, ops: 800 },
    {
      test: "l.i1",
      variant: "pg@18+wal_compression=on",
      rounds: 2,
      ops: 800,
      relative: { verdict: "unsure" },
    },
    { test: "qr100", sla: { target: 100 } },
    { test: "qr100", sla: { target: 100 } },
  ]);
  for (const format of FORMATS) expect(render(run, format)).toContain("qr100");
});
