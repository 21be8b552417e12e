// Every kind of variant and workload goes through a hard kill, a resume and a merge.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { resolveInstalls, serverAccount } from "../../src/installs/index.js";
import { loadRun } from "../../src/store/index.js";
import { rqps } from "../support/cli.js";
import { writeFiles } from "../support/folder.js";
import { commitAll, replaceIn } from "../support/git.js";
import {
  background,
  finishedRounds,
  namesIn,
  openFolder,
  processesUnder,
  TINY_RUN,
  until,
} from "../support/runs.js";
import { connectTo, startServer } from "../support/server.js";
import { tinyRepository } from "../support/tiny-tree.js";

vi.setConfig({ testTimeout: 900_000 });

const PLACES = "--rounds 4 --data-dir data".split(" ");

/** Kills a run once it has finished a round. */
async function killed(folder: string, args: string[], env = {}) {
  const child = background(folder, ["run", ...args, ...PLACES, "--out", "one"], env);
  const dir = join(folder, "one");
  await until(() => child.exitCode !== null || finishedRounds(dir).length > 0);
  child.kill("SIGKILL");
  const { signal, stderr } = await child;
  expect(signal, stderr).toBe("SIGKILL");
}

async function succeeds(folder: string, args: string[], env = {}) {
  const { exitCode, stderr } = await rqps(folder, args, env);
  expect(exitCode, stderr).toBe(0);
}

async function expectWhole(folder: string) {
  await succeeds(folder, ["merge", "one", "two", "--out", "all"]);
  const { manifest, samples } = await loadRun(join(folder, "all"));
  expect([manifest.status, [...new Set(samples.map(({ round }) => round))]]).toEqual([
    "complete",
    [1, 2, 3, 4],
  ]);
  expect([processesUnder(folder), namesIn(join(folder, "data"))]).toEqual([[], []]);
  return manifest;
}

const second = (args: string[]) => ["run", ...args, ...PLACES, "--shard", "2/2", "--out", "two"];

test("a build keeps its commit when its branch moves, and a script its text when its file goes", async () => {
  const options = { account: await serverAccount(), signal: new AbortController().signal, onNotice() {} };
  const { installs } = await resolveInstalls(
    [{ kind: "release", engine: "postgres", version: "18" }],
    options,
  );
  const folder = openFolder({ "a/q.sql": "SELECT 1;\n" });
  const source = join(folder, "pg");
  const commit = tinyRepository(source, installs[0].binDir);
  const env = { RQPS_CACHE_DIR: join(folder, "cache"), CCACHE_DIR: join(folder, "ccache") };
  const args = (script: string) => [
    'pg@{source="pg",ref="master"}',
    "--script",
    script,
    "--duration",
    "200ms",
  ];
  await killed(folder, [...args("a/q.sql"), "--shard", "1/2"], env);
  rmSync(join(folder, "a"), { recursive: true });
  writeFiles(folder, { "b/q.sql": "SELECT 1;\r\n" });
  await succeeds(folder, second(args("b/q.sql")), env);

  replaceIn(source, "src/backend/main.c", '"first"', '"second"');
  commitAll(source, "Move on");
  await succeeds(folder, ["resume", "one"], env);
  expect((await expectWhole(folder)).variants[0].build.source).toBe(commit.slice(0, 10));
});

test("a running server's password is read again, and its leftover schema is dropped", async () => {
  const server = await startServer("18");
  const { user, password, host, port, database } = server.endpoint;
  const folder = openFolder();
  const args = [`postgres://${user}:\${BENCH_PASSWORD}@${host}:${port}/${database}`, ...TINY_RUN];
  const env = { BENCH_PASSWORD: password };
  await killed(folder, [...args, "--duration", "1s", "--shard", "1/2"], env);
  const refused = await rqps(folder, ["resume", "one"]);
  expect([refused.exitCode, refused.stderr]).toEqual([2, expect.stringContaining("BENCH_PASSWORD")]);
  await succeeds(folder, ["resume", "one"], env);
  await succeeds(folder, second([...args, "--duration", "1s"]), env);
  await expectWhole(folder);
  expect(readFileSync(join(folder, "all/run.json"), "utf8")).not.toContain(password);
  const schemas = await (await connectTo(server)).query(
    "SELECT 1 FROM pg_namespace WHERE nspname LIKE 'rqps%'",
  );
  expect(schemas.rowCount).toBe(0);
});

test.each(["mariadb@10.11", "mysql@8.4"])("%s resumes and merges", async (server) => {
  const folder = openFolder();
  const args = [server, ...TINY_RUN];
  await killed(folder, [...args, "--shard", "1/2"]);
  await succeeds(folder, ["resume", "one"]);
  await succeeds(folder, second(args));
  await expectWhole(folder);
});

test("a budget goes on with the time that its finished rounds have left", async () => {
  const folder = openFolder();
  await killed(folder, ["pg@18", "pg@18", ...TINY_RUN, "--budget", "1h", "--margin", "0.1%"]);
  const file = join(folder, "one/run.json");
  const manifest = JSON.parse(readFileSync(file, "utf8"));
  manifest.finishedRounds[0].seconds = 3599;
  writeFiles(folder, { "one/run.json": JSON.stringify(manifest) });
  await succeeds(folder, ["resume", "one"]);
  expect((await loadRun(join(folder, "one"))).manifest).toMatchObject({
    status: "complete",
    finishedRounds: manifest.finishedRounds,
  });
});
