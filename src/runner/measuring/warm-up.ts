// The unmeasured work before a test.
import { runsFlatOutAlone, type TestStep } from "../../model/step.js";
import type { Trial } from "./trial.js";

/** Postgres plans a prepared statement afresh five times before it settles on a generic plan. */
export const EXECUTIONS_TO_SETTLE = 6;
const LEAST_SETTLING_SECONDS = 5;
const TURN_SECONDS = 0.001;

export function iterationsToSettle({ clients }: TestStep): number {
  const program = clients[0]?.[0]?.program;
  if (program) return program.prepares ? EXECUTIONS_TO_SETTLE * (program.cycle ?? 1) : 0;
  const choices = clients[0]?.flatMap((stream) => stream.iteration) ?? [];
  const prepared = choices.filter((choice) => choice[0]?.some(({ protocol }) => protocol === "prepared"));
  return EXECUTIONS_TO_SETTLE * Math.max(0, ...prepared.map((choice) => choice.length));
}

/**
 * A CPU stays tuned to the server that has last had it to itself, which then leads by up to 5% through a short
 * test. So lone clients, which share a CPU and its caches, take turns here too.
 */
async function warmInTurns(trials: Trial[]): Promise<void> {
  const { step } = trials[0] as Trial;
  const turnSeconds = trials.length > 1 && runsFlatOutAlone(step) ? TURN_SECONDS : Infinity;
  const turns = trials.map((trial) => ({ trial, left: step.warmupSeconds }));
  while (turns.some(({ left }) => left > 0)) {
    for (const turn of turns.filter(({ left }) => left > 0)) {
      const { trial, left } = turn;
      const start = performance.now();
      turn.left = 0;
      await trial.attempt(async () => {
        const spent = await trial.load.warm(Math.min(left, turnSeconds), null);
        if (!spent && left > turnSeconds) turn.left = left - (performance.now() - start) / 1000;
      });
    }
  }
}

async function settlePlans({ step, load }: Trial): Promise<void> {
  const settled = iterationsToSettle(step);
  if (step.warmupSeconds === 0 || Math.min(...load.iterations) >= settled) return;
  await load.warm(
    Math.max(LEAST_SETTLING_SECONDS, step.seconds ?? 0),
    load.iterations.map(() => settled),
  );
}

export async function warmUp(trials: Trial[]): Promise<void> {
  await warmInTurns(trials);
  for (const trial of trials) await trial.attempt(() => settlePlans(trial));
}
