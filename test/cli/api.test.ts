import { existsSync } from "node:fs";
import { join } from "node:path";
import { analyse, InputError, loadRun, render, resolveExperiment, runExperiment } from "rqps";
import { expect, test } from "vitest";
import { folderWith } from "../support/folder.js";

test("options override a file, under the same rules as flags", () => {
  const file = join(folderWith({ "e.toml": 'variants = ["pg@18"]\nrounds = 4\nrows = "2k"' }), "e.toml");
  expect(resolveExperiment({ file, rounds: 5, margin: 0.05, ioBound: true })).toMatchObject({
    rounds: 5,
    rows: 2000,
    margin: 0.05,
    ioBound: true,
  });
  expect(() => resolveExperiment({ file, round: 5 })).toThrow(InputError);
  expect(() => resolveExperiment({ file, failOn: "slower" })).toThrow("for the command line");
});

test("a run can be made, loaded, analysed and rendered", async () => {
  const events = new Set<string>();
  const variants = ["pg@18", { name: "tuned", server: "pg@18", settings: { work_mem: "8MB" } }];
  const { directory, htmlReport } = await runExperiment(
    {
      variants,
      tests: ["point-query"],
      rows: "1k",
      duration: "100ms",
      rounds: 1,
      seed: 3,
      out: folderWith(),
    },
    { onEvent: (event) => events.add(event.type) },
  );
  const run = await loadRun(directory);
  expect([...events]).toEqual(expect.arrayContaining(["forecast", "step", "sample"]));
  expect(run.manifest.command).toMatch(/^rqps run pg@18 pg@18\+work_mem=8MB --tests point-query .*--seed 3/);
  expect(analyse(run).results[1]).toMatchObject({
    variant: "tuned",
    rounds: 1,
    relative: { verdict: "unsure" },
  });
  expect(render(run, "markdown")).toContain("tuned");
  expect(existsSync(htmlReport)).toBe(true);
});
