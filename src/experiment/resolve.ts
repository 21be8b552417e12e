import { randomInt } from "node:crypto";
import { engineOf } from "../engines/index.js";
import { type Experiment, type VariantSpec, type Workload, workloadOf } from "../model/experiment.js";
import { declaredKeys, type Field, RUN_KEYS } from "../model/keys.js";
import { measureNamed, TIME } from "../model/measure.js";
import type { Verdict } from "../model/result.js";
import type { Preset, Suite } from "../model/suite.js";
import { branchVariants, sharedBuild } from "./build.js";
import { Given } from "./given.js";
import type { Catalogue } from "./key.js";
import { BUILD_KEYS, type KeyValues } from "./keys.js";
import { checkMeasure } from "./measure.js";
import { Problems } from "./problems.js";
import { readSettings } from "./settings.js";
import { splitProblem } from "./shard.js";
import { Entry, flagSource, type Source } from "./source.js";
import { readVariants } from "./variants.js";
import { resolveWorkload } from "./workload.js";

const VERDICT_ROUNDS = 3;
/** Under a budget, an earlier first look would widen every later interval, and seldom settle anything. */
const ROUNDS_BEFORE_BUDGET = 5;

/** An experiment, and what to do with its results. */
export interface Resolved {
  experiment: Experiment;
  /** Null where the user chose none. */
  out: string | null;
  format: string | null;
  failOn: Verdict[];
  /** Every key that the user gave, as a flag would give it. */
  flags: Record<string, unknown>;
}

/** The variants that `branch` stands for, as if they were written in its place. */
function branchList(given: Given, { branch, base }: KeyValues): Entry[] {
  const [entry, hasBase] = [given.entries("branch").at(-1), given.entries("base").length > 0];
  if (entry === undefined && hasBase)
    given.problems.add(given.placeOf("base"), "This needs --branch. Add it, or remove this.");
  if (entry === undefined) return [];
  if (given.entries("ref").length > 0)
    given.problems.add(given.placeOf("ref"), "--branch chooses both refs. Remove this.");
  return [new Entry(entry.source, entry.path, branchVariants(branch ?? ".", base))];
}

function checkBuildKeys(given: Given, variants: VariantSpec[]): void {
  if (given.problems.count > 0 || variants.some(({ server }) => server.kind === "build")) return;
  for (const name of Object.keys(BUILD_KEYS).filter((key) => given.entries(key).length > 0)) {
    given.problems.add(
      given.placeOf(name),
      "This is for builds from source, and no variant is one. Remove it.",
    );
  }
}

function resolveVariants(given: Given, values: KeyValues, suite: Suite | undefined): VariantSpec[] {
  const { problems, catalogue } = given;
  const shared = given.entries("settings").flatMap((table) => readSettings(table, "experiment", problems));
  const lists = given.entries("variant").filter(({ raw }) => !Array.isArray(raw) || raw.length > 0);
  const [branch] = branchList(given, values);
  if (branch !== undefined && lists.length > 0) {
    problems.add(branch.place, "This makes its own two variants. Give it or servers, not both.");
  }
  const [list = branch, second] = lists;
  if (list === undefined) {
    problems.add(
      "",
      "There is no server to run. Name some, as in `rqps run pg@17 pg@18`, or add a [[variant]] to the file.",
    );
    return [];
  }
  if (second !== undefined) {
    problems.add(
      list.place,
      "The file has its own variants. Give servers in the file or beside it, not both.",
    );
  }
  const variants = readVariants(list, {
    shared,
    sharedBuild: sharedBuild(values),
    outerKeys: given.names,
    catalogue,
    suite,
    problems,
  });
  checkBuildKeys(given, variants);
  return variants;
}

function workloadProblems(suite: Suite, workload: Workload, variants: VariantSpec[]): Set<string> {
  if (variants.length === 0) return new Set(suite.problems(workload));
  const alike = new Map(variants.map((each) => [JSON.stringify([each.server.engine, each.options]), each]));
  return new Set(
    [...alike.values()].flatMap((variant) =>
      suite.problems(workloadOf(workload, variant), engineOf(variant.server.engine).dialect),
    ),
  );
}

type Keys = typeof RUN_KEYS;
type WithDefault = {
  [Name in keyof Keys]: Keys[Name] extends { byDefault: unknown } ? Field<Name, Keys[Name]> : never;
}[keyof Keys];

/** Adds the fields that depend on nothing but their own key. */
function completed(decided: Omit<Experiment, WithDefault>, values: Record<string, unknown>): Experiment {
  const fields = declaredKeys(RUN_KEYS)
    .filter(({ stored, field }) => stored && !(field in decided))
    .map(({ name, field, byDefault }) => [field, values[name] ?? byDefault]);
  return { ...decided, ...Object.fromEntries(fields.filter(([, value]) => value !== undefined)) };
}

/** For commands that share some flags with `run`. */
export function readFlags(flags: Source["values"], catalogue: Catalogue): KeyValues {
  const problems = new Problems();
  const values = new Given([flagSource(flags)], catalogue, problems).readCommonKeys();
  if (problems.count > 0) throw problems.toError();
  return values;
}

/** How long a run goes on, unless it has fixed rounds. More to measure gets a larger default. */
function budgetOf(
  values: KeyValues,
  { workload, preset }: { workload: Workload; preset: Preset },
  variants: number,
): Pick<Experiment, "budgetSeconds" | "defaultBudget"> {
  const chosen = values.budget ?? values.rounds ?? values.shard;
  if (chosen !== undefined || preset.budgetSeconds === undefined || variants < 2) return {};
  const longer = Math.max(1, workload.durationSeconds / preset.durationSeconds);
  const budgetSeconds = Math.round(preset.budgetSeconds * (variants / 2) * workload.clients.length * longer);
  return { budgetSeconds, defaultBudget: true };
}

/** `sources` come weakest first, and the preset is weaker still. Throws one InputError with every problem. */
export function resolveSources(
  sources: readonly Source[],
  catalogue: Catalogue,
  { defaultBudget } = { defaultBudget: false },
): Resolved {
  const problems = new Problems();
  const given = new Given(sources, catalogue, problems);
  const values = given.readCommonKeys();
  const chosen = resolveWorkload(given, values);
  const variants = resolveVariants(given, values, chosen?.suite);
  for (const problem of chosen?.isSound ? workloadProblems(chosen.suite, chosen.workload, variants) : [])
    problems.add("", problem);
  if (problems.count === 0 && variants.length === 1 && values["fail-on"] !== undefined) {
    problems.add(
      given.placeOf("fail-on"),
      "One variant alone gets no verdict. Add a second, or remove this.",
    );
  }
  const measure = measureNamed(values.measure);
  if (chosen) checkMeasure(given, measure, { values, workload: chosen.workload, variants });
  const failOn = values["fail-on"] ?? [];
  const needsNoRounds = (verdict: Verdict): boolean => verdict === "unsure" || verdict === "broken";
  const isShort =
    (values.rounds ?? measure.rounds ?? chosen?.preset.rounds ?? VERDICT_ROUNDS) < VERDICT_ROUNDS &&
    !values.budget;
  if (problems.count === 0 && isShort && failOn.length > 0 && !failOn.some(needsNoRounds)) {
    problems.add(
      given.placeOf("fail-on"),
      `Under ${VERDICT_ROUNDS} rounds every verdict is unsure, so this could never fail. Raise --rounds.`,
    );
  }
  if (chosen === undefined || problems.count > 0) throw problems.toError();

  const { workload, preset } = chosen;
  const budget = defaultBudget && !measure.rounds ? budgetOf(values, chosen, variants.length) : {};
  const { firstRounds = ROUNDS_BEFORE_BUDGET } = preset;
  const decided = {
    ...workload,
    ...budget,
    variants,
    rounds:
      values.rounds ??
      measure.rounds ??
      Math.min(preset.rounds, (values.budget ?? budget.budgetSeconds) ? firstRounds : Infinity),
    margin: values.margin ?? measure.margin,
    schedule: values.schedule ?? (values["io-bound"] ? "isolated" : preset.schedule),
    seed: values.seed ?? randomInt(RUN_KEYS.seed.max + 1),
    timeoutSeconds: values.timeout ?? preset.timeoutSeconds * measure.slowdown,
    ...(variants.some(({ server }) => server.kind === "build") && { relink: values.relink ?? measure.timed }),
    ...(!measure.timed && { inspect: false }),
  };
  const experiment = completed(decided, { ...values, measure: measure === TIME ? undefined : measure.name });
  const unsplittable = values.shard && splitProblem(experiment, values.shard.count);
  if (unsplittable) {
    problems.add(given.placeOf("shard"), unsplittable);
    throw problems.toError();
  }
  return {
    experiment,
    out: values.out ?? null,
    format: values.format ?? null,
    failOn,
    flags: given.asFlags(),
  };
}
