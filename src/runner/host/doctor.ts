// Whether this machine can run experiments, and how well.

import { InputError } from "../../common/errors.js";
import { findProgram } from "../../installs/files.js";
import { serverAccount } from "../../installs/index.js";
import {
  checkActivity,
  checkCpus,
  checkDisk,
  checkGovernor,
  checkMemory,
  checkOpenFiles,
  checkTasks,
  type Finding,
  finding,
} from "../../probes/health.js";
import { checkPerf } from "../../probes/perf.js";
import { loadScheduler } from "../../probes/scheduler.js";
import { chooseDataDir, Workspace } from "./workspace.js";

const WATCH_SECONDS = 1;

/** Each tool is a list of programs of which any will do. */
const TOOLS: { check: string; tools: string[][]; remedy: string }[] = [
  {
    check: "fetching servers",
    tools: [["micromamba", "mamba", "conda"]],
    remedy: "Install micromamba. Without it, rqps has only system installs and third-party builds from npm.",
  },
  {
    check: "building from source",
    tools: [["git"], ["cc", "gcc", "clang"], ["make"], ["bison"], ["flex"], ["perl"]],
    remedy: "Only variants that are built from source need them. Install the packages of those names.",
  },
];

async function checkTools({ check, tools, remedy }: (typeof TOOLS)[number]): Promise<Finding> {
  const paths = await Promise.all(tools.map((programs) => findProgram(programs)));
  const missing = tools.filter((_, index) => paths[index] === undefined).map(([usual]) => usual);
  const present = paths.map((path) => path?.split("/").at(-1));
  const found = missing.length > 0 ? `not on PATH: ${missing.join(", ")}` : present.join(", ");
  return finding(check, found, missing.length === 0, remedy);
}

async function checkPinning(): Promise<Finding> {
  const possible = (await loadScheduler()) !== null;
  return finding(
    "pinning",
    possible ? "koffi can confine threads" : "koffi is missing, or this is not Linux",
    possible,
    "Install rqps with its optional packages. Without pinning, one-client tests are noisier.",
  );
}

async function checkProfiling(): Promise<Finding> {
  const perf = await checkPerf();
  if ("event" in perf) return finding("profiling", `perf samples ${perf.event}`, true, "");
  const advice = perf.warning.message.replace(/^[^:]*: /, "");
  return finding("profiling", "perf cannot sample", false, `Only --profile needs it, but ${advice}`);
}

/** Does what a run does first, so that the same obstacles give the same advice. */
async function checkWorkspace(dataDir: string): Promise<Finding> {
  const check = "data folder";
  try {
    const account = await serverAccount();
    await (await Workspace.create(dataDir, account)).remove();
    return finding(check, `servers can work in ${dataDir} as ${account?.name ?? "this user"}`, true, "");
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { check, status: "fail", found: "servers cannot start", remedy: error.problems.join(" ") };
  }
}

/** Takes about two seconds, in one of which it keeps a CPU busy. `dataDir` is as for a run. */
export async function examineMachine(dataDir: string | null = null): Promise<Finding[]> {
  const folder = chooseDataDir(dataDir);
  // First, so that the load of the other checks is not taken for another program's.
  const activity = await checkActivity(folder, WATCH_SECONDS);
  return [
    ...(await Promise.all(TOOLS.map(checkTools))),
    await checkPinning(),
    await checkProfiling(),
    await checkWorkspace(folder),
    checkDisk(folder),
    checkMemory(),
    checkCpus(),
    checkOpenFiles(),
    checkTasks(),
    checkGovernor(),
    ...activity,
  ];
}
