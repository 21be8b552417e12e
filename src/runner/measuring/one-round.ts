import { Random } from "../../driver/random.js";
import type { Sample } from "../../model/sample.js";
import type { Step, TestStep } from "../../model/step.js";
import { StallWatch } from "../../probes/stalls.js";
import type { Method } from "../measures/method.js";
import type { PreparedVariant } from "../preparing/preparation.js";
import type { Schedule } from "../schedules/schedule.js";
import { Chores } from "./chores.js";
import type { RoundContext, RunContext } from "./context.js";
import { LiveVariant } from "./live-variant.js";
import { leadingIterations, runTest, type WindowWrapper } from "./one-test.js";
import { Trial } from "./trial.js";
import { runUntimed, type UntimedStep } from "./untimed-steps.js";

export interface RoundOptions {
  round: number;
  /** See `RoundContext`. */
  attempt: number | null;
  /** Without one, tests are timed. */
  method?: Pick<Method, "runTest">;
  schedule: Schedule;
  variants: PreparedVariant[];
  onStep(index: number, label: string, variants: string[]): void;
  onSample(sample: Sample): Promise<void>;
  /** False leaves the test out. */
  beforeTest?(group: LiveVariant[], index: number): Promise<boolean>;
  around?: WindowWrapper;
}

export function roundSeed({ experiment }: RunContext, round: number): string {
  return `${experiment.seed}/${round}`;
}

function roundContext(run: RunContext, { round, attempt, variants }: RoundOptions): RoundContext {
  const seed = roundSeed(run, round);
  const random = new Random(`${seed}/order`);
  const shuffled = <T>(items: readonly T[]): T[] => random.shuffled(items);
  const anyTls = variants.some(({ cluster }) => cluster.info.connection?.tls);
  return { ...run, round, attempt, stalls: new StallWatch(), chores: new Chores(), seed, anyTls, shuffled };
}

function withQuota(step: TestStep, quota: number[] | null): TestStep {
  if (quota === null) return step;
  const clients = step.clients.map((streams, client) =>
    streams.map((stream) => ({ ...stream, limit: quota[client] })),
  );
  return { ...step, clients };
}

function standsAlone(step: Step | undefined): boolean {
  return step?.kind === "test" && step.standsAlone === true;
}

/** Takes servers that are up together through every step. `quotas` passes aging counts on to the next group. */
async function runGroup(
  group: LiveVariant[],
  quotas: Map<number, number[] | null>,
  context: RoundContext,
  options: RoundOptions,
): Promise<void> {
  const { method = { runTest } } = options;
  const names = group.map(({ prepared }) => prepared.name);
  const stepOf = ({ prepared }: LiveVariant, index: number): Step => prepared.steps[index] as Step;
  const { steps = [], loadSteps = 0 } = group[0]?.prepared ?? {};
  await context.data.start(group, context, (index) =>
    options.onStep(index, steps[index]?.label ?? "", names),
  );
  for (const [index, { kind, label }] of [...steps.entries()].slice(loadSteps)) {
    context.signal.throwIfAborted();
    options.onStep(index, label, names);
    if (kind !== "test") {
      const run = (live: LiveVariant): Promise<void> => {
        const step = stepOf(live, index) as UntimedStep;
        if (kind !== "settle") live.countedRows = null;
        return live.orLose(label, () => runUntimed(live.server, step, context));
      };
      await Promise.all(context.shuffled(group).map(run));
      continue;
    }
    if ((await options.beforeTest?.(group, index)) === false) continue;
    const quota = quotas.get(index) ?? null;
    const trials = group.map(
      (member) => new Trial(member, withQuota(stepOf(member, index) as TestStep, quota), context),
    );
    const samples = await method.runTest(
      trials,
      context,
      quota,
      options.around ?? ((_, measure) => measure()),
    );
    // A sample that Ctrl-C cut short is neither a measurement nor a failure.
    context.signal.throwIfAborted();
    if (trials.some(({ aged }) => aged)) quotas.set(index, quota ?? leadingIterations(trials));
    for (const sample of samples) context.chores.add(options.onSample(sample));
    if (!standsAlone(steps[index]) || !standsAlone(steps[index + 1])) await context.chores.finish();
  }
  await context.chores.finish();
  await context.data.keepUnchanged(group);
}

/** Starts every variant fresh, and runs every step once on each. No server outlives it. */
export async function runRound(run: RunContext, options: RoundOptions): Promise<void> {
  const context = roundContext(run, options);
  await runGroups(context, options).finally(() => context.stalls.close());
}

async function runGroups(context: RoundContext, options: RoundOptions): Promise<void> {
  for (const { relink } of options.variants) await relink?.(context.seed);
  const liveVariants = context.shuffled(options.variants).map((prepared) => new LiveVariant(prepared));
  const quotas = new Map<number, number[] | null>();
  for (const group of options.schedule.groups(liveVariants)) {
    const stopAll = (): Promise<unknown> => Promise.allSettled(group.map((live) => live.stop()));
    // Stopping the servers is also what frees clients that wait for them.
    context.signal.addEventListener("abort", stopAll);
    try {
      await runGroup(group, quotas, context, options);
    } finally {
      context.signal.removeEventListener("abort", stopAll);
      await stopAll();
      // Only an error leaves any, and that error is the one to report.
      await context.chores.finish().catch(() => {});
    }
  }
}
