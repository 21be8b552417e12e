import { readFile, rm } from "node:fs/promises";
import { execa } from "execa";

/** Whether the process existed. Signal 0 only asks. */
export function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

export async function textOrNothing(path: string): Promise<string> {
  return readFile(path, "utf8").catch(() => "");
}

/** Each child of a postmaster leads its own process group, so no one signal reaches them all. */
export async function childrenOf(pid: number): Promise<number[]> {
  const listed =
    (await textOrNothing(`/proc/${pid}/task/${pid}/children`)) ||
    (await execa("pgrep", ["-P", String(pid)], { reject: false })).stdout;
  return (listed?.match(/\d+/g) ?? []).map(Number);
}

/** The files under /dev/shm that the processes map. */
export async function sharedFilesOf(pids: number[]): Promise<string[]> {
  const maps = await Promise.all(pids.map((pid) => textOrNothing(`/proc/${pid}/maps`)));
  return maps.join("").match(/\/dev\/shm\/PostgreSQL\.\d+$/gm) ?? [];
}

/** What a postmaster removes itself, unless it is killed. */
export async function removeSharedMemory(
  segmentId: string | undefined,
  files: Iterable<string>,
): Promise<void> {
  if (segmentId !== undefined) await execa("ipcrm", ["-m", segmentId], { reject: false });
  for (const file of files) await rm(file, { force: true });
}
