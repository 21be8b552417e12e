import type { Dialect } from "./dialect.js";
import type { EngineName, Experiment, OptionValue, ServerSpec, Workload } from "./experiment.js";
import type { Setup } from "./setup.js";
import type { Step } from "./step.js";
import type { TestInfo } from "./test.js";
import type { SuiteView } from "./view.js";

/** A flag and file key that only some suites take. Giving it to another suite is an error. */
export type SuiteOption = PlainOption | WordsOption;

export interface PlainOption {
  /** The flag without its dashes, such as "write-rates". */
  key: string;
  /** A `count` is a whole number from 1, a `duration` is in seconds, a `rate` is per second, and a `boolean` has a `--no-` form. */
  type: "boolean" | "count" | "counts" | "duration" | "rate";
  help: string;
}

/** A flag that may be repeated, and whose words the suite reads itself. Commas have no meaning in them. */
export interface WordsOption extends Omit<PlainOption, "type"> {
  type: "words";
  /** Stands for a word in the help. */
  value: string;
  /** The flag's short form. */
  letter?: string;
  /** Giving it makes `--suite` needless. */
  choosesSuite?: boolean;
  /** The flag adds to the experiment file's words, where others replace them. */
  cumulative?: boolean;
  /** A variant may give files of its own: see `workloadOf`. */
  perVariant?: true;
  /** Throws InputError. */
  read(words: string[], pathOf: (word: string) => string): OptionValue;
}

export interface Preset {
  name: string;
  summary: string;
  published: boolean;
  clients: number[];
  /** Null where the suite decides, which makes `--tables` an error. */
  tables: number | null;
  /** Null where the suite has no data to scale, which makes `--rows` an error. The workload then has 0. */
  rows: number | null;
  durationSeconds: number;
  /** For `submit`, shards and a variant alone, and for every run if there is no budget. */
  rounds: number;
  /** A run without `--rounds` goes on with its unsure tests for this long: of two variants, at one client count. */
  budgetSeconds?: number;
  /** The rounds that every test gets under a budget, if not the usual few. */
  firstRounds?: number;
  /** A schedule's name, or `auto`. */
  schedule: string;
  timeoutSeconds: number;
  options: Record<string, OptionValue>;
}

/** What one server must offer for a workload. */
export interface Needs {
  /** Tables and indexes at their largest. */
  dataBytes: number;
  connections: number;
  /** A rough guess at the steps that have no set length, such as loading, in one round of one variant. */
  untimedSeconds: number;
  /** The same for a test that is bounded by work, if it is no part of `untimedSeconds`. */
  testSeconds?: number;
  /** Keep the server's own durability, instead of asynchronous commit. */
  durable: boolean;
  /** `published`: Callaghan's cx10 configuration. `eager-vacuum`: its autovacuum, scaled to short steps. */
  tuning: "plain" | "eager-vacuum" | "published";
  /** Only for the user's own SQL. */
  setup?: Setup;
  /** On a server that is already running: make no schema, and run only the test steps, on the user's own tables. */
  usersTables?: boolean;
  /** Whether the workload may read this custom setting itself, so that no library need define it. */
  readsSetting?(name: string): boolean;
}

/** What a server of the right version may still lack, by its build, its storage engine or the account's rights. */
export type Part = "ICU" | "LZ4" | "InnoDB" | "rights to triggers and routines";

/** The server that a plan is for. */
export interface ServerFacts {
  engine: EngineName;
  /** Null in a dry run, for a server that is yet to be built. */
  version: string | null;
  lacks: Part[];
}

export interface Suite {
  name: string;
  summary: string;
  options: SuiteOption[];
  /** The first is the default. */
  presets: [Preset, ...Preset[]];
  /** Every test that can be chosen, in run order. `rows` is for labels, once it is known. */
  tests(options: Workload["options"], rows?: number): (TestInfo & { byDefault: boolean })[];
  /** Why the workload cannot run, each with its remedy. There is no dialect if no variant could be read. */
  problems(workload: Workload, dialect?: Dialect): string[];
  /** Why it cannot run on this server, with the remedy; null if it can. */
  refusal?(workload: Workload, server: ServerSpec): string | null;
  /** Reads inputs too large to be part of an experiment. Gives what they hold, and the suite to go on with. */
  read?(
    experiment: Experiment,
    listeners: { signal: AbortSignal; onNotice(message: string): void },
  ): Promise<{ suite: Suite; contents: string[] }>;
  /** The options that leave out all but these statements, where each has a result of its own. */
  onlyStatements?(names: string[]): Workload["options"];
  needs(workload: Workload): Needs;
  /** One round on a fresh server. Every server gets the same steps in the same order. */
  plan(workload: Workload, dialect: Dialect, server: ServerFacts): Step[];
  view?: SuiteView;
}

/** The suites that take an option. They must give it the same type, since it is one flag. */
export function takersOf(key: string, suites: readonly Suite[]): { suite: string; help: string }[] {
  return suites.flatMap(({ name, options }) =>
    options.filter((option) => option.key === key).map(({ help }) => ({ suite: name, help })),
  );
}
