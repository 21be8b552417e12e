// The loop over a run's rounds.
import { RunError } from "../model/errors.js";
import type { PerfEvent } from "../probes/perf.js";
import type { RunContext } from "./context.js";
import type { Contender, Preparation, Surroundings } from "./preparation.js";
import { runProfilingPass } from "./profiling.js";
import type { Recording } from "./recording.js";
import { type RoundOptions, runRound } from "./round.js";
import { narrowSteps, type RoundPlan, type Steering } from "./steering.js";
import { TimeLeft } from "./timing.js";

export interface Prepared extends Preparation, Surroundings {
  /** Null unless profiles are wanted and possible. */
  perfEvent: PerfEvent | null;
}

function narrowContenders(contenders: Contender[], { tests }: RoundPlan): Contender[] {
  const narrowed = contenders.map((contender) => ({
    ...contender,
    steps: narrowSteps(contender.steps, tests).filter((step) => step !== null),
  }));
  if (narrowed[0]?.steps.length === 0)
    throw new RunError("A round was asked for with none of the run's tests.");
  return narrowed;
}

function announcer(
  prepared: Prepared,
  timeLeft: TimeLeft,
  { round, rounds }: { round: number; rounds: number },
  plan: RoundPlan,
): RoundOptions["onStep"] {
  const { contenders } = prepared;
  const kept = narrowSteps(contenders[0]?.steps ?? [], plan.tests);
  const stepSeconds = prepared.stepSeconds.filter((_, index) => kept[index]);
  const start = performance.now();
  return (index, label, variants) => {
    const variant = variants.length < contenders.length ? (variants[0] ?? null) : null;
    const secondsLeft =
      plan.secondsLeft === undefined
        ? timeLeft.seconds
        : Math.max(0, plan.secondsLeft - (performance.now() - start) / 1000);
    prepared.onEvent({ type: "step", round, rounds, variant, label, secondsLeft });
    timeLeft.advance((stepSeconds[index] ?? 0) * variants.length);
  };
}

export async function runRounds(
  context: RunContext,
  prepared: Prepared,
  recording: Recording,
  steering: Steering,
): Promise<void> {
  const { experiment } = context;
  const { contenders, forecast, perfEvent } = prepared;
  const timeLeft = new TimeLeft(forecast.seconds);

  for (let round = 1; ; round++) {
    const { finished } = recording;
    const secondsSpent = finished.reduce((sum, { seconds }) => sum + seconds, 0);
    const plan = await steering({ round, finished, secondsSpent, run: () => recording.load() });
    if (plan === null) break;
    const rounds = Math.max(round, plan.rounds ?? experiment.rounds);
    const measuredBefore = recording.measured;
    const start = performance.now();
    await runRound(context, {
      round,
      schedule: forecast.schedule,
      contenders: narrowContenders(contenders, plan),
      onStep: announcer(prepared, timeLeft, { round, rounds }, plan),
      onSample: (sample) => recording.addSample(sample),
    });
    // What spoils every sample of a round will spoil the next.
    if (recording.measured === measuredBefore) return;
    await recording.finishRound({
      round,
      seed: `${experiment.seed}/${round}`,
      tests: plan.tests ? [...plan.tests] : null,
      seconds: (performance.now() - start) / 1000,
    });
  }
  if (perfEvent === null) return;
  await runProfilingPass(context, {
    contenders,
    event: perfEvent,
    directory: prepared.workspace.path,
    onStep: announcer(prepared, timeLeft, { round: 0, rounds: experiment.rounds }, {}),
    onProfile: (profile) => recording.addProfile(profile),
    onWarning: (warning) => recording.warn(warning),
  });
}
