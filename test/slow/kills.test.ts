import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { loadRun } from "../../src/store/index.js";
import { rqps } from "../support/cli.js";
import {
  background,
  finishedRounds,
  namesIn,
  openFolder,
  processesUnder,
  TINY_RUN,
  until,
} from "../support/runs.js";
import { seededRandom } from "../support/synthetic-run.js";

const KILLS = 20;
const ROUNDS = 9;
const LONGEST_DELAY_MS = 100;

test("a run that is killed at 20 seeded random moments ends complete, with no sample lost or doubled and no process left", {
  timeout: 900_000,
}, async () => {
  const folder = openFolder();
  const [dir, data] = [join(folder, "run"), join(folder, "data")];
  const start = [
    "run",
    "pg@18",
    "pg@18",
    ...TINY_RUN,
    ...`--rounds ${ROUNDS} --seed 7 --data-dir data --out run`.split(" "),
  ];
  const command = () => (existsSync(join(dir, "run.json")) ? ["resume", "run"] : start);
  const random = seededRandom(3);
  const kept = new Map();

  for (let kill = 1; kill <= KILLS; kill++) {
    const [workspaces, rounds] = [namesIn(data), finishedRounds(dir).length];
    const child = background(folder, command());
    let said = "";
    child.stderr.on("data", (text) => {
      said += text;
    });
    const workspace = () => namesIn(data).find((name) => !workspaces.includes(name));
    // A moment is a stage and a delay, so that kills reach every stage on slow machines and fast ones.
    const stages = [
      () => true,
      () => said.includes("Clearing") || workspace(),
      () => workspace(),
      () => workspace() && namesIn(join(data, workspace())).includes("servers"),
      () => said.includes("Variants:"),
      () => said.includes("Round "),
      () => said.includes("Round ") && namesIn(join(dir, "samples")).length > 2 * rounds,
      () => finishedRounds(dir).length > rounds,
    ];
    const stage = stages[Math.floor(random() * stages.length)];
    await until(() => child.exitCode !== null || stage());
    await sleep(random() ** 2 * LONGEST_DELAY_MS);
    child.kill("SIGKILL");
    expect((await child).signal, said).toBe("SIGKILL");

    if (!existsSync(join(dir, "run.json"))) continue;
    const { manifest, samples } = await loadRun(dir);
    for (const round of manifest.finishedRounds.filter(({ round }) => !kept.has(round)))
      kept.set(
        round.round,
        samples.filter((sample) => sample.round === round.round),
      );
  }
  expect(kept.size).toBeGreaterThan(0);

  const { exitCode, stdout, stderr } = await rqps(folder, [...command(), "--format", "json"]);
  expect(exitCode, stderr).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    partial: false,
    results: [{ rounds: ROUNDS }, { rounds: ROUNDS }],
  });
  const { manifest, samples } = await loadRun(dir);
  const numbers = Array.from({ length: ROUNDS }, (_, index) => index + 1);
  expect(manifest.status).toBe("complete");
  expect(manifest.finishedRounds.map(({ seed }) => seed)).toEqual(numbers.map((round) => `7/${round}`));
  expect(samples.map(({ round, variant, status }) => [round, variant, status])).toEqual(
    numbers.flatMap((round) => ["pg@18", "pg@18#2"].map((variant) => [round, variant, "ok"])),
  );
  expect(namesIn(join(dir, "samples"))).toHaveLength(2 * ROUNDS);
  for (const [round, before] of kept)
    expect(samples.filter((sample) => sample.round === round)).toEqual(before);
  expect([processesUnder(folder), namesIn(data)]).toEqual([[], []]);
});
