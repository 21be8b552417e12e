import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { execa } from "execa";
import type { Account } from "../model/engine.js";
import { InputError } from "../model/errors.js";
import { isExecutable } from "./files.js";
import type { Location } from "./source.js";

const PROGRAMS = ["postgres", "initdb"];
const ANSWER_MS = 20_000;

/** Takes an install's prefix or its bin folder. Links are resolved, as Postgres does to find its other files. */
export async function binDirOf(prefix: string): Promise<string> {
  if (!existsSync(prefix)) {
    throw new InputError(`pg@${prefix}: there is no such folder. Give the folder that holds bin/postgres.`);
  }
  const binDir =
    existsSync(join(prefix, "bin")) || !existsSync(join(prefix, "postgres")) ? join(prefix, "bin") : prefix;
  const missing: string[] = [];
  for (const program of PROGRAMS) {
    if (!(await isExecutable(join(binDir, program)))) missing.push(join(binDir, program));
  }
  if (missing.length > 0) {
    throw new InputError(
      `pg@${prefix}: found no executable ${missing.join(" or ")}. Give the folder that "make install" fills (the --prefix of the build).`,
    );
  }
  return dirname(await realpath(join(binDir, "postgres")));
}

/** Runs both programs as the account, which shows missing rights and missing libraries alike. */
export async function tryBinaries(
  { binDir, libraryPath }: Location,
  account: Account | null,
): Promise<{ version: string } | { failure: string }> {
  const versions = new Set<string>();
  for (const program of PROGRAMS) {
    const { stdout, stderr, shortMessage } = await execa(join(binDir, program), ["--version"], {
      ...(account && { uid: account.uid, gid: account.gid }),
      env: { LD_LIBRARY_PATH: libraryPath ?? process.env.LD_LIBRARY_PATH },
      cwd: "/",
      stdin: "ignore",
      timeout: ANSWER_MS,
      reject: false,
    });
    const version = /\(PostgreSQL\) (\d+(?:\.\d+|[a-z]+\d*)?)/.exec(stdout ?? "")?.[1];
    if (version === undefined)
      return { failure: stderr || shortMessage || `${program} reports no Postgres version` };
    versions.add(version);
  }
  const [version, other] = versions;
  return version === undefined || other !== undefined
    ? { failure: `postgres is version ${version}, but initdb is ${other}` }
    : { version };
}
