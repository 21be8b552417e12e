import { statfsSync } from "node:fs";
import os from "node:os";
import { basename, join, resolve } from "node:path";
import { KB } from "../common/units.js";
import type { Machine } from "../model/run.js";
import { memoryLimits } from "./cgroups.js";
import { numberAfter, orNull, type Roots, readText, SYSTEM_ROOTS, statFields } from "./kernel-files.js";
import { existingAncestor, findStorage } from "./storage.js";

const MOST_OF_MEMORY = 0.9;

export function describeMachine(dataDir: string, roots: Roots = SYSTEM_ROOTS): Machine {
  const { filesystem, devicePath } = findStorage(dataDir, roots);
  const cpus = os.cpus();
  const distribution = /^PRETTY_NAME="?([^"\n]+)/m.exec(readText("/etc/os-release") ?? "")?.[1];
  const kernel = `${os.type()} ${os.release()} ${os.machine()}`;
  return {
    hostname: os.hostname(),
    os: distribution ? `${distribution}, ${kernel}` : kernel,
    cpuModel: cpus[0]?.model.trim() || "unknown",
    cpuCount: os.availableParallelism(),
    memoryBytes: Math.min(os.totalmem(), ...memoryLimits(roots).map(({ limit }) => limit)),
    node: process.versions.node,
    dataDir: resolve(dataDir),
    device: devicePath === null ? null : basename(devicePath),
    filesystem,
  };
}

/** What servers could take without swapping or being killed. File cache counts as free. */
export function availableMemoryBytes(roots: Roots = SYSTEM_ROOTS): number {
  const meminfo = readText(join(roots.proc, "meminfo"));
  const total = (numberAfter(meminfo, "MemTotal:") ?? os.totalmem() / KB) * KB;
  const available = (numberAfter(meminfo, "MemAvailable:") ?? Infinity) * KB;
  const inCgroups = memoryLimits(roots).map(({ limit, used }) =>
    Math.min(limit - used, limit * MOST_OF_MEMORY),
  );
  return Math.max(0, Math.floor(Math.min(total * MOST_OF_MEMORY, available, ...inCgroups)));
}

/** How many processes the kernel has killed for lack of memory, in any cgroup. */
export function outOfMemoryKills(roots: Roots = SYSTEM_ROOTS): number {
  return numberAfter(readText(join(roots.proc, "vmstat")), "oom_kill ") ?? 0;
}

/** What an ordinary user may still write. The folder need not exist yet. */
export function freeDiskBytes(dir: string): number | null {
  const stats = orNull(() => statfsSync(existingAncestor(dir)));
  return stats && stats.blocks > 0 ? stats.bavail * stats.bsize : null;
}

export function isMemoryFilesystem(dir: string, roots: Roots = SYSTEM_ROOTS): boolean {
  return ["tmpfs", "ramfs", "devtmpfs"].includes(findStorage(dir, roots).filesystem ?? "");
}

/** Differs between two processes that had the same id, across reboots too. Null if there is no such process. */
export function processStartTime(pid: number, roots: Roots = SYSTEM_ROOTS): string | null {
  const stat = readText(join(roots.proc, String(pid), "stat"));
  const boot = readText(join(roots.proc, "sys/kernel/random/boot_id"));
  return stat && boot ? `${boot.trim()}:${statFields(stat)(22)}` : null;
}

/** The CPUs that this process may run on; none if that is unknown. */
export function allowedCpus(roots: Roots = SYSTEM_ROOTS, task = "self"): number[] {
  const list = /^Cpus_allowed_list:\s*(\S+)/m.exec(readText(join(roots.proc, task, "status")) ?? "")?.[1];
  return (list?.split(",") ?? []).flatMap((range) => {
    const [first = 0, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}
