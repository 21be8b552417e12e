import { appendFileSync, readlinkSync } from "node:fs";
import { chmod, chown, lstat, mkdir, mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { cacheDirectory } from "../installs/index.js";
import type { Account } from "../model/engine.js";
import { InputError, messageOf } from "../model/errors.js";
import type { Warning } from "../model/warning.js";
import { isMemoryFilesystem, processStartTime } from "../probes/machine.js";

const PREFIX = "rqps-work-";
/** A line per process: rqps itself first, then every server that it has started. */
const PROCESSES_FILE = "processes";
const EXIT_WAIT_MS = 3000;
const POLL_MS = 20;

interface RecordedProcess {
  pid: number;
  started: string | null;
  /** Process ids mean something only on one host, and in one namespace of it. */
  place: string;
}

export function thisPlace(): string {
  try {
    return `${hostname()} ${readlinkSync("/proc/self/ns/pid")}`;
  } catch {
    return hostname();
  }
}

export function chooseDataDir(given: string | null): string {
  if (given !== null) return resolve(given);
  return isMemoryFilesystem("/var/tmp") ? join(cacheDirectory(), "data") : "/var/tmp";
}

/** The folder that holds a run's clusters, and the record that lets a later run clear up after a hard kill. */
export class Workspace {
  readonly path: string;
  readonly #account: Account | null;

  private constructor(path: string, account: Account | null) {
    this.path = path;
    this.#account = account;
  }

  static async create(dataDir: string, account: Account | null): Promise<Workspace> {
    let workspace: Workspace;
    try {
      await mkdir(dataDir, { recursive: true });
      workspace = new Workspace(await mkdtemp(join(dataDir, PREFIX)), account);
    } catch (error) {
      throw new InputError(
        `Cannot create clusters in ${dataDir} (${messageOf(error)}). Give --data-dir a writable folder.`,
      );
    }
    workspace.record(process.pid);
    if (account === null) return workspace;
    await chmod(workspace.path, 0o711);
    const { uid, gid, name } = account;
    if (!(await execa("test", ["-x", workspace.path], { uid, gid, cwd: "/", reject: false })).failed)
      return workspace;
    await workspace.remove();
    throw new InputError(
      `Servers run as "${name}", who cannot enter ${dataDir}. Give --data-dir a folder that others can reach, or chmod o+x it and its parents.`,
    );
  }

  /** A private folder that the servers' account owns. */
  async folder(name: string): Promise<string> {
    const path = join(this.path, name);
    await mkdir(path, { mode: 0o700 });
    if (this.#account) await chown(path, this.#account.uid, this.#account.gid);
    return path;
  }

  record(pid: number): void {
    const entry: RecordedProcess = { pid, started: processStartTime(pid), place: thisPlace() };
    appendFileSync(join(this.path, PROCESSES_FILE), `${JSON.stringify(entry)}\n`, { mode: 0o600 });
  }

  remove(): Promise<void> {
    return removeFolder(this.path);
  }
}

function removeFolder(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 5 });
}

/** Empty unless the folder is a workspace of this user's. */
async function recordedProcesses(path: string): Promise<RecordedProcess[]> {
  try {
    const stats = await lstat(path);
    if (!stats.isDirectory() || stats.uid !== process.getuid?.()) return [];
    const lines = (await readFile(join(path, PROCESSES_FILE), "utf8")).split("\n");
    return lines.slice(0, -1).map((line) => JSON.parse(line));
  } catch {
    return [];
  }
}

function isRunning({ pid, started }: RecordedProcess): boolean {
  return started !== null && processStartTime(pid) === started;
}

async function stopLeftover(server: RecordedProcess): Promise<void> {
  for (const signal of ["SIGQUIT", "SIGKILL"] as const) {
    if (!isRunning(server)) return;
    try {
      process.kill(server.pid, signal);
    } catch {
      return;
    }
    for (let waited = 0; waited < EXIT_WAIT_MS && isRunning(server); waited += POLL_MS) await sleep(POLL_MS);
  }
}

/** Stops and deletes what killed runs have left, and warns of runs that are still going. */
export async function clearLeftovers(
  dataDir: string,
  onNotice: (message: string) => void,
): Promise<Warning[]> {
  const warnings: Warning[] = [];
  const names = await readdir(dataDir).catch(() => []);
  for (const path of names.filter((name) => name.startsWith(PREFIX)).map((name) => join(dataDir, name))) {
    const [owner, ...servers] = await recordedProcesses(path);
    if (!owner || owner.place !== thisPlace() || owner.started === null) continue;
    if (isRunning(owner)) {
      const message = `Another rqps run (process ${owner.pid}) was using this machine, which adds noise to both. Run one at a time.`;
      warnings.push({ code: "concurrent-run", message });
      continue;
    }
    onNotice(`Clearing what a killed run left in ${path}`);
    await Promise.all(servers.map(stopLeftover));
    await removeFolder(path);
  }
  return warnings;
}
