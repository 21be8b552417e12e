import { ThreadPool } from "../driver/threads.js";
import { serverAccount } from "../installs/index.js";
import type { Forecast, RunEvent } from "../model/event.js";
import type { Experiment } from "../model/experiment.js";
import type { Run } from "../model/run.js";
import { openHostProbe } from "../probes/host.js";
import { checkPerf, type PerfEvent } from "../probes/perf.js";
import { checkRunFolder } from "../store/index.js";
import type { RunContext } from "./context.js";
import { Pinning } from "./pinning.js";
import { type Preparation, prepare, type Surroundings } from "./preparation.js";
import { runProfilingPass } from "./profiling.js";
import { Recording } from "./recording.js";
import { type RoundOptions, runRound } from "./round.js";
import { TimeLeft } from "./timing.js";
import { chooseDataDir, clearLeftovers, Workspace } from "./workspace.js";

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
}

interface Prepared extends Preparation, Surroundings {
  /** Null unless profiles are wanted and possible. */
  perfEvent: PerfEvent | null;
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

async function runRounds(context: RunContext, prepared: Prepared, recording: Recording): Promise<void> {
  const { rounds } = context.experiment;
  const { contenders, forecast, perfEvent } = prepared;
  const timeLeft = new TimeLeft(forecast.seconds);
  const announcer =
    (round: number): RoundOptions["onStep"] =>
    (index, label, variants) => {
      const variant = variants.length < contenders.length ? (variants[0] ?? null) : null;
      prepared.onEvent({ type: "step", round, rounds, variant, label, secondsLeft: timeLeft.seconds });
      timeLeft.advance((prepared.stepSeconds[index] ?? 0) * variants.length);
    };

  for (let round = 1; round <= rounds; round++) {
    const measuredBefore = recording.measured;
    const onSample: RoundOptions["onSample"] = (sample) => recording.addSample(sample);
    await runRound(context, {
      round,
      schedule: forecast.schedule,
      contenders,
      onStep: announcer(round),
      onSample,
    });
    // What spoils every sample of a round will spoil the next.
    if (recording.measured === measuredBefore) return;
  }
  if (perfEvent === null) return;
  await runProfilingPass(context, {
    contenders,
    event: perfEvent,
    directory: prepared.workspace.path,
    onStep: announcer(0),
    onProfile: (profile) => recording.addProfile(profile),
    onWarning: (warning) => recording.warn(warning),
  });
}

async function record(experiment: Experiment, prepared: Prepared, recording: Recording): Promise<Run> {
  const { signal } = prepared;
  const threads = new ThreadPool();
  const host = openHostProbe(prepared.dataDir);
  try {
    const pinnable = prepared.contenders[0]?.steps.some((step) => step.kind === "test" && step.pinnable);
    const pinning = pinnable && prepared.cached ? await Pinning.of(threads.dedicated()) : null;
    await runRounds({ experiment, threads, pinning, host, signal }, prepared, recording);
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
    return record(experiment, prepared, recording);
  });
}
