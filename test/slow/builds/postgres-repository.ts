import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { commitAll, git, replaceIn } from "../../support/git.js";

/** Dependent multiplications before every query: about 5% of a cached point read. */
const PLANTED_STEPS = 2500;

/** RQPS_TEST_TARBALL, or else the upstream tarball of Debian's source package, fetched without touching apt's own lists. */
export function postgresTarball(folder: string): string {
  if (process.env.RQPS_TEST_TARBALL) return process.env.RQPS_TEST_TARBALL;
  mkdirSync(join(folder, "lists/partial"), { recursive: true });
  const targets = [
    "indextargets",
    "--format",
    "$(REPO_URI) $(RELEASE) main",
    "Created-By: Packages",
    "Label: Debian",
  ];
  const [archive] = execFileSync("apt-get", targets, { encoding: "utf8" }).split("\n");
  if (!archive)
    throw new Error(
      "Set RQPS_TEST_TARBALL to a source tarball of Postgres 15, or run `apt-get update` on Debian 12.",
    );
  writeFileSync(join(folder, "sources.list"), `deb-src ${archive}\n`);
  const options = [
    `Dir::Etc::sourcelist=${folder}/sources.list`,
    "Dir::Etc::sourceparts=-",
    `Dir::State::lists=${folder}/lists`,
    `Dir::Cache=${folder}`,
  ].flatMap((option) => ["-o", option]);
  for (const command of [["update"], ["source", "--download-only", "postgresql-15"]]) {
    execFileSync("apt-get", [...options, ...command], { cwd: folder, stdio: "pipe" });
  }
  return join(folder, readdirSync(folder).find((name) => name.includes(".orig.tar")) ?? "");
}

/** Nine commits on a real tree. Each changes the server's code, so each has a layout of its own. */
export function plantedRepository(tarball: string, folder: string) {
  mkdirSync(folder, { recursive: true });
  execFileSync("tar", ["--no-same-owner", "--strip-components=1", "-xf", tarball, "-C", folder]);
  git(folder, "init", "--quiet", "--initial-branch=master");
  const change = (subject: string, path: string, from: string, to: string): string => {
    replaceIn(folder, `src/backend/${path}`, from, to);
    return commitAll(folder, subject);
  };
  const trace = (path: string, anchor: string, what: string): string =>
    change(`Trace ${what}`, path, anchor, `elog(DEBUG5, "${what}");\n\t${anchor}`);
  const start = "/* sanity checks: queryDesc must not be started already */";

  const first = commitAll(folder, "Import the release");
  trace("access/transam/xlog.c", "InitControlFile(sysidentifier);", "bootstrapping");
  trace("commands/dbcommands.c", "/* Extract options from the statement node tree */", "new databases");
  trace("access/gin/gininsert.c", "initGinState(&buildstate.ginstate, index);", "GIN builds");
  const broken = change(
    "Count GIN builds",
    "access/gin/gininsert.c",
    '"GIN builds"',
    '"GIN build %d", ++builds',
  );
  const parent = change("Fix the count of GIN builds", "access/gin/gininsert.c", "++builds", "MyProcPid");
  const planted = change(
    "Mix a checksum before each query",
    "executor/execMain.c",
    start,
    `for (uint64 step = 0, sum = 1; step < ${PLANTED_STEPS}; step++)
	{
		sum = sum * UINT64CONST(6364136223846793005) + 1;
		__asm__ volatile("" : "+r"(sum));
	}
	${start}`,
  );
  trace("commands/tablespace.c", "/* Must be superuser */", "new tablespaces");
  const last = trace("commands/copy.c", "if (stmt->relation)", "copies");
  return { first, broken, parent, planted, last };
}
