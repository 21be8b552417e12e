import type { Command } from "commander";
import { CATALOGUE } from "../api/catalogue.js";
import { mergeInto } from "../api/merge.js";
import { defaultRunFolder } from "../api/run-folder.js";
import { KEYS, readFlags } from "../experiment/index.js";
import { GAP_CODE } from "../store/gaps.js";
import { EXIT } from "./exit.js";
import { addFlags, type Flags } from "./flags.js";
import { FORMAT_KEY, formatNamed, judge, presentRun } from "./results.js";
import { tell } from "./terminal.js";

const HELP = `
The runs must have the same workload, versions and settings. No round counts
twice, and missing shards are named. --fail-on defaults to that of the runs.

Examples:
  rqps merge runs/shard-* --out runs/upgrade
  rqps merge runs/monday runs/tuesday --out runs/both`;

export async function merge(folders: readonly string[], flags: Flags): Promise<number> {
  const { out = defaultRunFolder(), format, "fail-on": given } = readFlags(flags, CATALOGUE);
  const run = await mergeInto(out, folders, (message) => tell(`note: ${message}`));
  await presentRun(run, out, formatNamed(format));
  const { status, warnings, failOn: stored = [] } = run.manifest;
  for (const { code, message } of warnings) if (code === GAP_CODE) tell(`warning: ${message}`);
  const failOn = given ?? stored;
  if (status === "failed") tell("error: Some samples failed. The report says why.");
  else if (status === "complete" || failOn.length === 0) return judge(run, failOn);
  else tell("error: --fail-on cannot pass or fail a run that lacks rounds.");
  return EXIT.failed;
}

export function addMergeCommand(program: Command): void {
  const flags: Flags = {};
  const command = program
    .command("merge")
    .description("join shards, or repeats of one experiment, into one run")
    .argument("<dirs...>", "run folders")
    .addHelpText("after", HELP);
  const keys = { out: KEYS.out, format: FORMAT_KEY, "fail-on": KEYS["fail-on"] };
  addFlags(command, flags, Object.entries(keys), "Options:");
  command.action(async (folders: string[]) => {
    process.exitCode = await merge(folders, flags);
  });
}
