import { existsSync, rmSync } from "node:fs";
import { chmod, chown, cp, mkdtemp } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { directoryBytes } from "../model/disk.js";
import type { Account } from "../model/engine.js";
import { InputError } from "../model/errors.js";
import type { Install } from "../model/install.js";
import { formatBytes, GB } from "../model/units.js";
import { tryBinaries } from "./binaries.js";
import { makeReadable } from "./files.js";
import type { InstallOptions, Location } from "./source.js";
import { majorOf, OLDEST_MAJOR } from "./versions.js";

const LARGEST_COPY = 2 * GB;
const copies: string[] = [];

function removeCopies(): void {
  for (const copy of copies) rmSync(copy, { recursive: true, force: true });
}

/** A copy that only root and the account's group can read, kept until this process ends. Null if too large. */
async function copyFor(account: Account, location: Location): Promise<Location | null> {
  const [prefix, bin] = [dirname(location.binDir), basename(location.binDir)];
  const parts = [bin, "lib", "lib64", "share"].filter((part) => existsSync(join(prefix, part)));
  let bytes = 0;
  for (const part of parts) bytes += await directoryBytes(join(prefix, part));
  if (bytes > LARGEST_COPY) return null;

  const folder = await mkdtemp("/var/tmp/rqps-install-");
  if (copies.push(folder) === 1) process.once("exit", removeCopies);
  // Postgres finds its files by a layout that can depend on the prefix's name.
  const copy = join(folder, basename(prefix));
  for (const part of parts) {
    await cp(join(prefix, part), join(copy, part), { recursive: true, verbatimSymlinks: true });
  }
  await makeReadable(copy);
  await chown(folder, 0, account.gid);
  await chmod(folder, 0o750);
  const libraryPath = ["lib", "lib64", `lib/${process.arch === "x64" ? "x86_64" : "aarch64"}-linux-gnu`]
    .map((part) => join(copy, part))
    .join(":");
  return { source: location.source, binDir: join(copy, bin), libraryPath };
}

/** Checks that the binaries run as the server's account, and copies them out of a folder that is closed to it. */
export async function usableInstall(
  location: Location,
  { account, onNotice }: InstallOptions,
): Promise<Install> {
  const outcome = await tryBinaries(location, null);
  if ("failure" in outcome) {
    throw new InputError(
      `The Postgres in ${location.binDir} does not run: ${outcome.failure}. Install it again.`,
    );
  }
  const { version } = outcome;
  if (majorOf(version) < OLDEST_MAJOR) {
    throw new InputError(
      `${location.binDir} holds Postgres ${version}. Use version ${OLDEST_MAJOR} or later.`,
    );
  }
  if (account === null || "version" in (await tryBinaries(location, account))) {
    return { engine: "postgres", version, ...location };
  }
  onNotice(`User ${account.name} cannot read ${location.binDir}, so the server runs from a temporary copy`);
  const copy = await copyFor(account, location);
  const retry =
    copy === null ? { failure: `over ${formatBytes(LARGEST_COPY)}` } : await tryBinaries(copy, account);
  if ("failure" in retry) {
    throw new InputError(
      `Servers run as user ${account.name}, who cannot run ${location.binDir}/postgres, and a copy does not help (${retry.failure}). Move the install (or RQPS_CACHE_DIR) to a folder that this user can read, or set RQPS_SERVER_USER to its owner.`,
    );
  }
  return { engine: "postgres", version, ...location, ...copy };
}
