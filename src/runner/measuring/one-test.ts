// One test on the servers that are up: connect, warm up, measure, even out the aging, collect.
import type { Sample } from "../../model/sample.js";
import type { RoundContext } from "./context.js";
import { checkStall } from "./repeats.js";
import type { Trial } from "./trial.js";
import { warmUp } from "./warm-up.js";
import { measureWindow } from "./window.js";

/** A variant gets this many times the test's length, or the minimum, to catch up on aging. */
const CATCH_UP_FACTOR = 10;
const LEAST_CATCH_UP_SECONDS = 5;

/** Runs around the measured window, such as a profiler. */
export type WindowWrapper = (trials: Trial[], measure: () => Promise<void>) => Promise<void>;

/** By client: the most iterations that any variant has done. */
export function leadingIterations(trials: Trial[]): number[] | null {
  const counts = trials.filter((trial) => !trial.failure).map((trial) => trial.load.iterations);
  return counts[0]?.map((_, client) => Math.max(...counts.map((count) => count[client] ?? 0))) ?? null;
}

async function catchUp(trial: Trial, targets: number[]): Promise<void> {
  const { step, load } = trial;
  if (await load.catchUp(Math.max(LEAST_CATCH_UP_SECONDS, CATCH_UP_FACTOR * (step.seconds ?? 0)), targets))
    return;
  trial.warnings.push({
    code: "uneven-aging",
    message: `${trial.key.variant} writes so much slower that it could not match the others' count of writes, so its later tests read less aged data. Choose reads and writes in separate runs with --tests.`,
  });
}

/** The `Method` of time. */
export async function runTest(
  trials: Trial[],
  context: RoundContext,
  agingQuota: number[] | null,
  around: WindowWrapper,
): Promise<Sample[]> {
  const together = (work: (trial: Trial) => Promise<void>): Promise<unknown> =>
    Promise.all(context.shuffled(trials).map((trial) => trial.attempt(() => work(trial))));
  const inTurn = async (work: (trial: Trial) => Promise<void>): Promise<void> => {
    for (const trial of context.shuffled(trials)) await trial.attempt(() => work(trial));
  };
  const { step } = trials[0] as Trial;
  const { measured } = step;
  const { stalls, attempt, slicing, signal } = context;
  const stalledAtStart = stalls.seconds;

  if (measured) await together((trial) => trial.slowTimers(trials.length, slicing.expectedSecondsOf(step)));
  await inTurn((trial) => trial.rehearse());
  await together((trial) => trial.connect());
  await context.chores.finish();
  await inTurn((trial) => trial.checkReads());
  await warmUp(context.shuffled(trials));
  if (measured) await together((trial) => trial.observer.beforeWindow(trial.load));
  const running = trials.filter((trial) => !trial.failure);
  let stalled = 0;
  let measuredSeconds = 0;
  await around(running, async () => {
    const [stalledBefore, start] = [stalls.seconds, performance.now()];
    const measure = (): Promise<void> => measureWindow(running, context);
    await (context.pinningOf(step)?.reserved(step, measure) ?? measure());
    if (measured) stalled = stalls.seconds - stalledBefore;
    measuredSeconds = (performance.now() - start) / 1000 / trials.length;
  });
  if (measured) await together((trial) => trial.afterWindow());
  await together((trial) => trial.learnWrites());
  const targets = agingQuota ?? (trials.some(({ aged }) => aged) ? leadingIterations(trials) : null);
  if (targets) await inTurn((trial) => catchUp(trial, targets));

  const samples = await Promise.all(trials.map((trial) => trial.finish()));
  // Outside the window, a stall can still make a statement miss its deadline.
  if (trials.some(({ failure }) => failure?.code === "timeout")) stalled = stalls.seconds - stalledAtStart;
  if (attempt !== null && !signal.aborted) checkStall(step.label, stalled, measuredSeconds, attempt);
  const taken = samples.filter((sample) => sample !== null);
  slicing.learn(
    step,
    taken,
    trials.some((trial) => trial.timedOutOnServer),
  );
  return taken;
}
