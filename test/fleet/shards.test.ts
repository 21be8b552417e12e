import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { resolveExperiment } from "../../dist/index.js";
import { checkSlurm, jobScripts } from "../../src/fleet/slurm.js";
import { loadRun } from "../../src/store/index.js";
import { rqps } from "../support/cli.js";
import { openFolder, TINY_RUN } from "../support/runs.js";

test("merged shards hold the same rounds and seeds as the unsharded run", async () => {
  const folder = openFolder();
  const run = (...flags) =>
    rqps(folder, ["run", "pg@18", ...TINY_RUN, "--rounds", "3", "--seed", "11", ...flags]);
  const runs = [
    run("--out", "whole"),
    run("--shard", "1/2", "--out", "one"),
    run("--shard", "2/2", "--out", "two"),
  ];
  for (const { exitCode, stderr } of await Promise.all(runs)) expect(exitCode, stderr).toBe(0);
  const { exitCode, stderr } = await rqps(folder, ["merge", "two", "one", "--out", "merged"]);
  expect(exitCode, stderr).toBe(0);

  const contents = async (name) => {
    const { manifest, samples } = await loadRun(join(folder, name));
    const { status, command, experiment, finishedRounds } = manifest;
    const keys = samples.map(({ round, test, clients, variant, status }) => [
      round,
      test,
      clients,
      variant,
      status,
    ]);
    return {
      status,
      command,
      experiment,
      keys,
      seeds: finishedRounds.map(({ round, seed }) => [round, seed]),
    };
  };
  expect(await contents("merged")).toEqual(await contents("whole"));
  expect((await contents("one")).seeds).toEqual([
    [1, "11/1"],
    [3, "11/3"],
  ]);
});

test.each([
  [{ shard: "0/4" }, /count from 1/],
  [{ shard: "5/4" }, /no shard 5\/4/],
  [{ shard: "2" }, /as 2\/8/],
  [{ shard: "1/4", rounds: 3 }, /4 shards for 3 rounds/],
  [{ shard: "1/2", budget: "1h" }, /budget.*cannot be split/],
])("%o is refused", (options, message) => {
  expect(() => resolveExperiment({ variants: ["pg@17", "pg@18"], ...options })).toThrow(message);
});

test("job scripts quote their paths, and shards of a running server take turns", () => {
  const script = jobScripts({ dir: "/a b/$x", shards: 4, oneAtATime: true, rqps: ["/bin/node", "main.js"] })[
    "shard.sbatch"
  ];
  expect(script).toContain("#SBATCH --array=1-4%1\n#SBATCH --exclusive\n");
  expect(script).toContain(`exec /bin/node main.js job '/a b/$x' "$SLURM_ARRAY_TASK_ID"`);
});

test.each(["--array=1-2", "-a3", "--wrap", "--chdir=/", "other.toml"])(
  "%s is not passed to sbatch",
  async (option) => {
    await expect(checkSlurm([option])).rejects.toThrow(option);
  },
);

test("without Slurm, submit says so and makes no folder", async () => {
  const folder = openFolder();
  const { exitCode, stderr } = await rqps(folder, "submit pg@18 --shards 2 --out run".split(" "), {
    PATH: folder,
  });
  expect([exitCode, stderr, existsSync(join(folder, "run"))]).toEqual([
    2,
    expect.stringContaining("no sbatch"),
    false,
  ]);
});
