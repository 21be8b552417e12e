import { chmodSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { rqps } from "./cli.js";
import { folderWith } from "./folder.js";

export const TINY_RUN = "--tests point-query --rows 1k --duration 50ms".split(" ");

/** Under root, servers run as another user, who must reach the data folder. */
export function openFolder(files: Record<string, string> = {}) {
  const folder = folderWith(files);
  chmodSync(folder, 0o755);
  return folder;
}

/** Servers and their helpers work in their data directory. */
export function processesUnder(folder: string) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(join(folder, "data"));
    } catch {
      return false;
    }
  });
}

export function namesIn(folder: string) {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

export function finishedRounds(dir: string) {
  return namesIn(dir).includes("run.json")
    ? JSON.parse(readFileSync(join(dir, "run.json"), "utf8")).finishedRounds
    : [];
}

export function until(condition: () => unknown) {
  return vi.waitUntil(condition, { timeout: 600_000, interval: 10 });
}

/** A command that is stopped when the test ends, if it has not ended by then. */
export function background(folder: string, args: string[], env: Record<string, string> = {}) {
  const child = rqps(folder, args, env);
  onTestFinished(async () => {
    child.kill("SIGTERM");
    child.kill("SIGCONT");
    await child;
  });
  return child;
}
