import { ThreadPool } from "../driver/threads.js";
import { serverAccount } from "../installs/index.js";
import type { Forecast, RunEvent } from "../model/event.js";
import type { Experiment } from "../model/experiment.js";
import type { Run } from "../model/run.js";
import { openHostProbe } from "../probes/host.js";
import { checkPerf } from "../probes/perf.js";
import { checkRunFolder } from "../store/index.js";
import { Pinning } from "./pinning.js";
import { prepare } from "./preparation.js";
import { Recording } from "./recording.js";
import { type Prepared, runRounds } from "./rounds.js";
import { fixedRounds, type Steering } from "./steering.js";
import { chooseDataDir, clearLeftovers, Workspace } from "./workspace.js";

export type { RoundPlan, SoFar, Steering } from "./steering.js";

export interface Watchers {
  /** Aborting stops the servers and keeps the finished samples. */
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
}

export interface RunOptions extends Watchers {
  /** A folder that is new or empty. */
  outDir: string;
  /** The shell command that repeats the run, for its reports. */
  command: string;
  /** Decides each next round. The default runs the experiment's count of whole rounds. */
  steering?: Steering;
}

async function whilePrepared<T>(
  experiment: Experiment,
  watchers: Watchers,
  use: (prepared: Prepared) => Promise<T>,
): Promise<T> {
  const { signal = new AbortController().signal, onEvent = (): void => {} } = watchers;
  const dataDir = chooseDataDir(experiment.dataDir);
  const account = await serverAccount();
  const otherRuns = await clearLeftovers(dataDir, (message) => onEvent({ type: "notice", message }));
  const workspace = await Workspace.create(dataDir, account);
  try {
    const surroundings = { dataDir, workspace, account, signal, onEvent };
    const preparation = await prepare(experiment, surroundings).finally(() => signal.throwIfAborted());
    const perf = experiment.profile ? await checkPerf() : null;
    preparation.warnings.push(...otherRuns, ...(perf && "warning" in perf ? [perf.warning] : []));
    onEvent({ type: "forecast", forecast: preparation.forecast });
    for (const warning of preparation.warnings) onEvent({ type: "warning", warning });
    return await use({
      ...preparation,
      ...surroundings,
      perfEvent: perf && "event" in perf ? perf.event : null,
    });
  } finally {
    await workspace.remove();
  }
}

async function record(
  experiment: Experiment,
  prepared: Prepared,
  recording: Recording,
  steering: Steering = fixedRounds(experiment.rounds),
): Promise<Run> {
  const { signal } = prepared;
  const threads = new ThreadPool();
  const host = openHostProbe(prepared.dataDir);
  try {
    const pinnable = prepared.contenders[0]?.steps.some((step) => step.kind === "test" && step.pinnable);
    const pinning = pinnable && prepared.cached ? await Pinning.of(threads.dedicated()) : null;
    await runRounds({ experiment, threads, pinning, host, signal }, prepared, recording, steering);
  } catch (error) {
    if (signal.aborted) return await recording.close("interrupted");
    // If the disk is full this fails too, and the first error is the one to report.
    await recording.close("failed").catch(() => {});
    throw error;
  } finally {
    host.close();
    await threads.close();
  }
  return recording.close(recording.failed > 0 ? "failed" : "complete");
}

/** Makes every check of a run, servers' settings included, and loads no data. */
export function forecastExperiment(experiment: Experiment, watchers: Watchers = {}): Promise<Forecast> {
  return whilePrepared(experiment, watchers, async ({ forecast }) => forecast);
}

/** Bad input throws an InputError, and leaves no run folder. A failed sample gives the status "failed". */
export async function runExperiment(experiment: Experiment, options: RunOptions): Promise<Run> {
  await checkRunFolder(options.outDir);
  return whilePrepared(experiment, options, async (prepared) => {
    const recording = await Recording.create(experiment, prepared, { ...options, onEvent: prepared.onEvent });
    return record(experiment, prepared, recording, options.steering);
  });
}
