// All that rqps knows of Slurm: two job scripts, and the sbatch calls that queue them.
import { execa } from "execa";
import { InputError } from "../model/errors.js";
import { shellWord } from "../model/shell.js";

export const SHARD_SCRIPT = "shard.sbatch";
export const MERGE_SCRIPT = "merge.sbatch";

/** Options that would make the jobs something other than the shards and their merge. */
const RESERVED = /^(-a|--array(=|$)|--wrap(=|$)|-D|--chdir(=|$)|--test-only$|-M|--clusters?(=|$))/;

export interface Jobs {
  /** The submission's folder, as an absolute path. */
  dir: string;
  shards: number;
  /** Shards that load one running server must take turns. */
  oneAtATime: boolean;
  /** The words that start this rqps on a node. */
  rqps: string[];
}

function script(directives: string[], command: string): string {
  // `exec`, so that Slurm's signals reach rqps and its exit status is the job's.
  return ["#!/bin/sh", ...directives.map((directive) => `#SBATCH ${directive}`), `exec ${command}`, ""].join(
    "\n",
  );
}

/** By file name. The user's options win over these directives, and the scripts hold no part of the experiment. */
export function jobScripts({ dir, shards, oneAtATime, rqps }: Jobs): Record<string, string> {
  const job = [...rqps, "job", dir].map(shellWord).join(" ");
  const common = ["--nodes=1", "--requeue", "--open-mode=append"];
  const array = `--array=1-${shards}${oneAtATime ? "%1" : ""}`;
  return {
    [SHARD_SCRIPT]: script(
      ["--job-name=rqps-shard", array, "--exclusive", ...common, "--output=shard-%a.log"],
      `${job} "$SLURM_ARRAY_TASK_ID"`,
    ),
    [MERGE_SCRIPT]: script(["--job-name=rqps-merge", ...common, "--output=merge.log"], `${job} merge`),
  };
}

export async function checkSlurm(options: readonly string[]): Promise<void> {
  const reserved = options.find((option) => RESERVED.test(option));
  if (reserved !== undefined)
    throw new InputError(`The sbatch option ${reserved} would undo what rqps submit sets up. Leave it out.`);
  const [first] = options;
  if (first !== undefined && !first.startsWith("-"))
    throw new InputError(`After -- come options of sbatch, and "${first}" is none. Put it before the --.`);
  const { code } = await execa("sbatch", ["--version"], { stdin: "ignore", reject: false });
  if (code === "ENOENT") {
    throw new InputError(
      "There is no sbatch on the PATH. Submit from a Slurm login node, or start each `rqps run --shard` yourself.",
    );
  }
}

/** Returns the job's id. The job starts in `dir`, with this process's environment. */
export async function sbatch(dir: string, options: readonly string[], file: string): Promise<string> {
  const { failed, stdout, stderr, shortMessage } = await execa("sbatch", ["--parsable", ...options, file], {
    cwd: dir,
    stdin: "ignore",
    reject: false,
  });
  const id = /^(\d+)(;.*)?$/m.exec(stdout)?.[1];
  if (id !== undefined) return id;
  const reason = stderr.trim() || (failed ? shortMessage : "it gave no job id");
  throw new InputError(
    `sbatch did not take ${file}: ${reason}\nCheck the options after --, and that Slurm is up.`,
  );
}
