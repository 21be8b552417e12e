// Compiles Postgres three times, and four more commits through ccache.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { rqps } from "../../support/cli.js";
import { git } from "../../support/git.js";
import { scratchFolder } from "../../support/server.js";
import { plantedRepository, postgresTarball } from "./postgres-repository.js";

const HOUR = 3_600_000;
const WORKLOAD = "--tests point-query --rows 20k --duration 400ms --format json".split(" ");
const folder = scratchFolder();
const source = join(folder, "postgres");
let commits: ReturnType<typeof plantedRepository>;

async function run(...args: string[]) {
  const { exitCode, stdout, stderr } = await rqps(folder, args, { RQPS_CACHE_DIR: join(folder, "cache") });
  expect(exitCode, stderr).toBe(0);
  return { result: JSON.parse(stdout), builds: stderr.match(/^Building /gm)?.length ?? 0 };
}

const bisect = async (good: string, bad: string) =>
  (await run("bisect", "--source", source, "--good", good, "--bad", bad, ...WORKLOAD)).result;

beforeAll(() => {
  chmodSync(folder, 0o755);
  commits = plantedRepository(postgresTarball(join(folder, "download")), source);
});

test(
  "-O2 is compared with -O0 and with assertions, and a repeat builds nothing",
  async () => {
    const variants = ["pg@{}", 'pg@{cflags="-O0"}', "pg@{assertions=true}"];
    const args = [
      "run",
      ...variants,
      "--source",
      source,
      "--ref",
      commits.first,
      "--rounds",
      "5",
      ...WORKLOAD,
    ];
    const { result, builds } = await run(...args);
    expect(builds).toBe(3);
    expect(result.results.map(({ relative }) => relative?.verdict)).toEqual([undefined, "slower", "slower"]);
    expect(result.warnings.map(({ code }) => code)).toEqual(
      expect.arrayContaining(["unoptimised-build", "assertions-enabled"]),
    );
    expect((await run(...args, "--relink")).builds).toBe(0);
    expect(git(source, "status", "--porcelain", "--ignored")).not.toMatch(/\.o$|config\.status/m);
  },
  HOUR,
);

test(
  "bisect skips the commit that does not compile, and names the planted one",
  async () => {
    expect(await bisect(commits.first, commits.last)).toMatchObject({
      before: commits.parent,
      after: commits.planted,
      relative: { verdict: "slower" },
      steps: expect.arrayContaining([
        expect.objectContaining({ side: "skipped", point: expect.objectContaining({ id: commits.broken }) }),
      ]),
    });
  },
  HOUR,
);

test(
  "ends from before the planted commit don't differ",
  async () => {
    expect(await bisect(commits.first, commits.parent)).toMatchObject({
      after: null,
      summary: expect.stringMatching(/don't differ/),
    });
  },
  HOUR,
);

test(
  "hot-points changed in Postgres 17",
  async () => {
    const { stdout, stderr } = await rqps(
      folder,
      "bisect --good pg@14 --bad pg@18 --tests hot-points --format json".split(" "),
    );
    expect(JSON.parse(stdout), stderr).toMatchObject({
      before: "16",
      after: "17",
      relative: { verdict: "faster" },
    });
  },
  HOUR,
);
