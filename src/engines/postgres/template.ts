import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { ClusterRequest, Endpoint } from "../../model/engine.js";
import { InputError, RunError } from "../../model/errors.js";
import { runAsServer, writePrivate } from "../shared/launch.js";
import { majorVersion, programPath } from "./programs.js";

/** A cluster that never runs: every server starts on a copy of it. */
export interface Template {
  path: string;
  login: Omit<Endpoint, "port">;
}

const USER = "rqps";
const CHECKSUMS_BY_DEFAULT_SINCE = 18;

async function checkAccess(request: ClusterRequest): Promise<void> {
  const { account, directory } = request;
  if (account && (await runAsServer(request, "test", ["-w", directory])).failed) {
    throw new InputError(
      `Servers run as user ${account.name}, who cannot reach ${directory}. Choose a --data-dir whose parent folders this user may enter, or set RQPS_SERVER_USER.`,
    );
  }
}

export async function createTemplate(request: ClusterRequest, checksums: boolean): Promise<Template> {
  await checkAccess(request);
  const path = join(request.directory, "template");
  const password = randomBytes(24).toString("hex");
  const passwordFile = join(request.directory, "password");
  const withoutChecksums = majorVersion(request) >= CHECKSUMS_BY_DEFAULT_SINCE ? ["--no-data-checksums"] : [];
  await writePrivate(request, passwordFile, password);
  try {
    const { failed, complaint } = await runAsServer(request, programPath(request, "initdb"), [
      ...["-D", path, "-U", USER, "--pwfile", passwordFile, "--auth=scram-sha-256"],
      ...["--locale=C", "--encoding=UTF8", "--no-sync"],
      ...(checksums ? ["--data-checksums"] : withoutChecksums),
    ]);
    if (failed) throw new RunError(`Variant "${request.variant.name}": initdb failed:\n${complaint}`);
  } finally {
    await rm(passwordFile, { force: true });
  }
  // The database that initdb makes serves the tests: another would be a third more to copy in every round.
  return {
    path,
    login: { engine: "postgres", host: "127.0.0.1", user: USER, password, database: "postgres" },
  };
}
