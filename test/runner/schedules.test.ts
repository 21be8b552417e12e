// Taking turns must neither hide background work nor let one variant's trouble reach another.
import { join } from "node:path";
import { analyse, type ExperimentOptions, runExperiment } from "rqps";
import { expect, test } from "vitest";
import { chooseSchedule } from "../../src/runner/schedule.js";
import { statement, stepOf, stream } from "../support/load.js";
import { openFolder } from "../support/runs.js";

function scheduleOf(engine: string, settings: Record<string, string>[], kind: string, schedule = "auto") {
  const variants = settings.map((values) => ({
    server: { engine },
    settings: Object.entries(values).map(([name, value]) => ({ name, value })),
  }));
  const steps = [stepOf([[stream([statement(["x"], { kind })])]])];
  const notices = [];
  const chosen = chooseSchedule({ schedule, variants }, { clusters: [], needs: {}, steps }, (notice) =>
    notices.push(notice),
  );
  return [chosen, ...notices.map((notice) => /differ in (\w+)/.exec(notice)?.[1])];
}

test.each([
  ["postgres", [{}, { Autovacuum_Naptime: "1s" }], "update", ["isolated", "autovacuum_naptime"]],
  ["postgres", [{ max_wal_size: "1GB" }, { max_wal_size: "2GB" }], "insert", ["isolated", "max_wal_size"]],
  ["mysql", [{ "innodb-io-capacity": "200" }, {}], "delete", ["isolated", "innodb_io_capacity"]],
  ["postgres", [{ max_wal_size: "1GB" }, { max_wal_size: "1GB", jit: "on" }], "update", ["sliced"]],
  ["postgres", [{}, { autovacuum: "off" }], "query", ["sliced"]],
])("by default, %s with %j and %s statements is %j", (engine, settings, kind, expected) => {
  expect(scheduleOf(engine, settings, kind)).toEqual(expected);
});

test("a schedule that the user names stands", () => {
  expect(scheduleOf("postgres", [{}, { autovacuum: "off" }], "update", "sliced")).toEqual(["sliced"]);
});

async function run(options: ExperimentOptions, files = {}) {
  const folder = openFolder(files);
  const script = Object.keys(files).map((name) => join(folder, name));
  const places = { out: join(folder, "run"), ...(script.length > 0 && { script }) };
  return (await runExperiment({ rounds: 1, ...places, ...options })).run;
}

test("vacuums that come and go between two scans of /proc count as idle-time work", async () => {
  const eager = "+autovacuum_naptime=1s+autovacuum_vacuum_scale_factor=0+autovacuum_analyze_scale_factor=0";
  const { samples } = await run({
    variants: ["pg@18+autovacuum=off", `pg@18${eager}+autovacuum_vacuum_cost_delay=0`],
    tests: "update-index",
    duration: "1500ms",
    schedule: "sliced",
  });
  const [without, withVacuums] = ["=off", "naptime"].map(
    (part) => samples.find(({ variant }) => variant.includes(part)).counters.idle.cpuUs,
  );
  expect(withVacuums).toBeGreaterThan(3 * without);
});

/** The second variant alone sets a number that changes nothing but the script. */
async function failureOfSecond(sql: string, options: Partial<ExperimentOptions>) {
  const variants = ["pg@18", "pg@18+gin_fuzzy_search_limit=60"];
  const script = sql.replace("SETTING", "current_setting('gin_fuzzy_search_limit')::int");
  const finished = await run({ variants, ...options }, { "test.sql": script });
  expect(analyse(finished).results[0]).toMatchObject({ rounds: 1, errors: 0 });
  return { samples: finished.samples, failed: finished.samples.find(({ status }) => status === "failed") };
}

test("an error amid the slices fails one variant, and the other gets its whole time", async () => {
  const { samples, failed } = await failureOfSecond(
    `SELECT 1 / (SETTING = 0 OR now() - backend_start < '1.2 s')::int
      FROM pg_stat_activity WHERE pid = pg_backend_pid();`,
    { duration: "1s" },
  );
  expect(failed.errors).toEqual({ 22012: 1 });
  expect(samples.find((sample) => sample !== failed).seconds).toBeGreaterThanOrEqual(1);
});

test("a server that cancels an overdue statement is not taken for hung while its rival runs on", async () => {
  const { failed } = await failureOfSecond("SELECT pg_sleep(SETTING);", { duration: "5s", timeout: "1s" });
  expect(failed).toMatchObject({ errors: { timeout: 1 }, reason: expect.not.stringContaining("ignored") });
});
