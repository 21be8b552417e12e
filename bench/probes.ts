// What watching a run costs, and whether its readings agree with iostat's and vmstat's.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { analyse, type RunEvent, runExperiment } from "../dist/index.js";
import { describeMachine } from "../dist/probes/machine.js";
import type { Stage } from "./stage.js";

const SECONDS = 20;
const TEST = "qp1000";

function mainThreadSeconds(): number {
  return Number.parseInt(readFileSync(`/proc/self/task/${process.pid}/schedstat`, "utf8"), 10) / 1e9;
}

/** While clients run, the main thread does nothing but probe. The edges, where they connect, are left out. */
async function probingShare(): Promise<number> {
  await sleep(1000);
  const before = mainThreadSeconds();
  await sleep((SECONDS - 2) * 1000);
  return (mainThreadSeconds() - before) / (SECONDS - 2);
}

/** The tools' figures for the next SECONDS, under the names of rqps's metrics. */
async function byTools(device: string): Promise<Record<string, number>> {
  const options = { env: { LC_ALL: "C" } };
  const [iostat, vmstat] = await Promise.all([
    execa("iostat", ["-dxky", "-o", "JSON", device, String(SECONDS), "1"], options),
    execa("vmstat", [String(SECONDS), "2"], options),
  ]);
  const disk = JSON.parse(iostat.stdout).sysstat.hosts[0].statistics[0].disk[0];
  const [, names = [], , values = []] = vmstat.stdout.split("\n").map((line) => line.trim().split(/\s+/));
  const column = (name: string): number => Number(values[names.indexOf(name)]);
  return {
    rps: disk["r/s"],
    rmbps: disk["rkB/s"] / 1024,
    wps: disk["w/s"],
    wmbps: disk["wkB/s"] / 1024,
    rareqsz: disk["rareq-sz"],
    wareqsz: disk["wareq-sz"],
    csps: column("cs"),
    cpups: column("us") + column("sy"),
  };
}

export async function benchProbes({ folder }: Stage): Promise<void> {
  const device = describeMachine(folder).device ?? "";
  let watching: Promise<[Record<string, number>, number]> | undefined;
  const onEvent = (event: RunEvent): void => {
    if (event.type === "step" && event.label === TEST)
      watching = Promise.all([byTools(device), probingShare()]);
  };
  const experiment = { variants: ["pg@18"], suite: "insert", tests: TEST, rows: "100k", ioBound: true };
  const { run } = await runExperiment(
    { ...experiment, duration: SECONDS, rounds: 1, out: join(folder, "probes") },
    { onEvent },
  );
  const metrics = analyse(run).results[0]?.metrics;
  if (!watching || !metrics) throw new Error(`${TEST} did not run`);
  const [theirs, share] = await watching;
  console.log("| Metric | rqps | iostat or vmstat | Ratio |\n|---|--:|--:|--:|");
  for (const [name, value] of Object.entries(theirs)) {
    const ours = metrics[name] ?? Number.NaN;
    console.log(`| \`${name}\` | ${ours.toFixed(1)} | ${value.toFixed(1)} | ${(ours / value).toFixed(3)} |`);
  }
  console.log(`\nProbing took ${(100 * share).toFixed(2)}% of a CPU in rqps`);
}
