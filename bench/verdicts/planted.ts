// A query whose work follows a setting, so that a variant can be made slower by a known amount.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { estimateLogRatio, halfWidth, mean, toRatio } from "../../dist/analysis/statistics.js";
import { median, onStage, type Stage } from "../stage.js";
import { inTurn, type Part, section, tally } from "./part.js";
import { asFlags, type Bounds, describe, holds, milliseconds, realRun, SERVER } from "./real-run.js";

/** A whole number that changes nothing else here, since no query uses a GIN index. */
const SETTING = "gin_fuzzy_search_limit";
const USUAL_ROWS = 20_000;
const WANTED_RATIO = 0.97;
const BATCHES = 20;
/** With fewer, a batch may lack one of the two queries. */
const SMALLEST_BATCH = 20;

function query(rows: string): string {
  return `SELECT count(*) FROM (SELECT generate_series(1, ${rows}::int)) AS series;\n`;
}

/**
 * The rate at `rows` over the usual one, by pgbench alone: one connection picks either query at random for
 * each transaction, so both meet the same process and the same noise.
 */
async function trueRatio({ server, install, folder }: Stage, rows: number, seconds: number): Promise<Bounds> {
  const { host, port, user, database, password } = server.endpoint;
  const scripts = [USUAL_ROWS, rows].map((count) => ({ count, path: join(folder, `${count}.sql`) }));
  for (const { count, path } of scripts) await writeFile(path, query(`'${count}'::text`));
  const options = `-n -l -T ${Math.ceil(seconds)} -h ${host} -p ${port} -U ${user}`.split(" ");
  const files = scripts.flatMap(({ path }) => ["-f", path]);
  const pgbench = execa(join(install.binDir, "pgbench"), [...options, ...files, database], {
    cwd: folder,
    env: { PGPASSWORD: password, PGSSLMODE: "disable" },
  });
  await pgbench;
  // A line is: client, transaction, microseconds, script.
  const log = await readFile(join(folder, `pgbench_log.${pgbench.pid}`), "utf8");
  const lines = log
    .trim()
    .split("\n")
    .map((line) => line.split(" ").map(Number));
  const size = Math.floor(lines.length / BATCHES);
  if (size < SMALLEST_BATCH)
    throw new Error(`pgbench ran only ${lines.length} queries. Raise --scale, or stop other programs.`);
  const rateOf = (batch: number, script: number): number => {
    const own = lines.slice(batch * size, (batch + 1) * size).filter((line) => line[3] === script);
    return 1 / mean(own.map((line) => line[2] ?? 0));
  };
  const estimate = estimateLogRatio(
    Array.from({ length: BATCHES }, (_, batch) => [rateOf(batch, 0), rateOf(batch, 1)] as const),
  );
  const { estimate: ratio, low, high } = toRatio(estimate.centre, halfWidth(estimate, 1));
  return { estimate: ratio, low: low ?? 0, high: high ?? Infinity };
}

/** Finds the rows that cost 3% from what twice the rows cost, and then measures that amount afresh. */
async function plant(scale: number): Promise<{ rows: number; truth: Bounds }> {
  let planted: { rows: number; truth: Bounds } | undefined;
  await onStage(async (stage) => {
    const doubled = await trueRatio(stage, 2 * USUAL_ROWS, 10 * scale);
    const rows = Math.round(USUAL_ROWS * (1 + (1 / WANTED_RATIO - 1) / (1 / doubled.estimate - 1)));
    planted = { rows, truth: await trueRatio(stage, rows, 30 * scale) };
  });
  if (planted === undefined) throw new Error("Nothing was planted.");
  return planted;
}

export const plantedSlowdown: Part = async ({ runs, scale }) => {
  const { rows, truth } = await plant(scale);
  const variants = [USUAL_ROWS, rows].map((count) => `${SERVER}+${SETTING}=${count}`);
  const flags = { margin: "1%", duration: "500ms", budget: milliseconds(60 * scale) };
  const folder = await mkdtemp(join(tmpdir(), "rqps-bench-"));
  try {
    const script = join(folder, "planted.sql");
    await writeFile(script, query(`current_setting('${SETTING}')`));
    const outcomes = await inTurn(runs ?? 10, () => realRun({ variants, script, ...flags }));
    const found = outcomes.map(({ comparisons: [one] }) => one);
    const times = outcomes.map(({ seconds }) => seconds);
    return section(
      "A planted 3% slowdown",
      `\`rqps run ${variants.join(" ")} --script planted.sql\` with ${asFlags(flags)}. Target: \`slower\` in at least 9 of 10 runs.`,
      [
        ["Figure", "Measured"],
        ["True ratio, by pgbench", describe(truth)],
        ["Runs that said `slower`", tally(found, ({ verdict }) => verdict === "slower")],
        ["Intervals that hold pgbench's ratio", tally(found, (one) => holds(one, truth.estimate))],
        ["Median estimate", median(found.map(({ estimate }) => estimate)).toFixed(3)],
        [
          "Whole run, median and longest",
          `${median(times).toFixed(0)} s, ${Math.max(...times).toFixed(0)} s`,
        ],
      ],
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
};
