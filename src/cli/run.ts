import { statSync } from "node:fs";
import type { Command } from "commander";
import { CATALOGUE } from "../api/catalogue.js";
import { defaultRunFolder } from "../api/run-folder.js";
import {
  flagSource,
  KEYS,
  type Resolved,
  readExperimentFile,
  repeatCommand,
  resolveSources,
  suiteKeys,
  UNSUPPORTED_KEYS,
} from "../experiment/index.js";
import { InputError } from "../model/errors.js";
import type { RunEvent } from "../model/event.js";
import type { Experiment } from "../model/experiment.js";
import type { Run } from "../model/run.js";
import { plural } from "../model/units.js";
import { forecastExperiment, runExperiment } from "../runner/index.js";
import { checkRunFolder, loadRun } from "../store/index.js";
import { EXIT, explainError } from "./exit.js";
import { addFlags, type Flags } from "./flags.js";
import { describeForecast } from "./forecast.js";
import { interruptible } from "./interruption.js";
import { type Progress, startProgress } from "./progress.js";
import { FORMAT_KEY, formatNamed, judge, presentRun } from "./results.js";
import { print, printable, tell } from "./terminal.js";

const HELP = `
A server is pg@17, pg@17.6 or pg@/prefix/of/an/install, and +name=value adds a
setting. The first is the baseline. Every flag but --dry-run is also a key of
the experiment file, and the flag wins. A switch has a --no- form.

Examples:
  rqps run pg@17 pg@18
  rqps run pg@16 pg@17 --tests hot-points,'update-*' --clients 1,8
  rqps run pg@18+io_method=sync pg@18+io_method=worker --suite insert
  rqps run pg@18 pg@./install --fail-on slower
  rqps run experiment.toml --out runs/upgrade`;

function isExperimentFile(argument: string): boolean {
  if (/^[^@]*\.toml$/i.test(argument)) return true;
  try {
    return !statSync(argument).isDirectory();
  } catch {
    return false;
  }
}

function resolveArguments(args: string[], flags: Flags): Resolved {
  const files = args.filter(isExperimentFile);
  if (files.length > 1) throw new InputError(`A run takes one experiment file, not ${files.join(" and ")}.`);
  const servers = args.filter((argument) => !files.includes(argument));
  return resolveSources(
    [...files.map(readExperimentFile), flagSource({ ...flags, variant: servers })],
    CATALOGUE,
  );
}

function showEvents(experiment: Experiment, progress: Progress, dryRun: boolean): (event: RunEvent) => void {
  const said = new Set<string>();
  const sayOnce = (line: string): void => {
    if (!said.has(line)) progress.say(line);
    said.add(line);
  };
  return (event) => {
    if (event.type === "step") progress.step(event);
    else if (event.type === "notice") progress.say(event.message);
    else if (event.type === "warning") sayOnce(`warning: ${event.warning.message}`);
    else if (event.type === "forecast" && !dryRun)
      progress.say(`${describeForecast(experiment, event.forecast)}\n`);
    else if (event.type === "sample" && event.sample.status === "failed") {
      sayOnce(`${event.sample.test} failed on ${event.sample.variant}: ${event.sample.reason}`);
    }
  };
}

async function watch<T>(
  experiment: Experiment,
  dryRun: boolean,
  work: (controls: { signal: AbortSignal; onEvent(event: RunEvent): void }) => Promise<T>,
): Promise<T | undefined> {
  const progress = startProgress();
  const onEvent = showEvents(experiment, progress, dryRun);
  try {
    return await interruptible((signal) => work({ signal, onEvent }), progress.say);
  } finally {
    progress.close();
  }
}

async function forecastOnly({ experiment, out }: Resolved): Promise<number> {
  if (out !== null) await checkRunFolder(out);
  const forecast = await watch(experiment, true, (controls) => forecastExperiment(experiment, controls));
  if (forecast === undefined) return EXIT.interrupted;
  await print(printable(describeForecast(experiment, forecast)));
  return EXIT.done;
}

/** What a run had stored when it broke off, if it got that far. */
function storedRun(outDir: string): Promise<Run | undefined> {
  return loadRun(outDir).catch(() => undefined);
}

async function measure({ experiment, out, format, failOn }: Resolved, command: string): Promise<number> {
  const outDir = out ?? defaultRunFolder();
  // From here on, a run in this folder is this one.
  await checkRunFolder(outDir);
  let run: Run | undefined;
  try {
    run = await watch(experiment, false, (controls) =>
      runExperiment(experiment, { ...controls, outDir, command }),
    );
  } catch (error) {
    const status = explainError(error);
    const partial = error instanceof InputError ? undefined : await storedRun(outDir);
    if (partial !== undefined) await presentRun(partial, outDir, formatNamed(format));
    return status;
  }
  run ??= await storedRun(outDir);
  if (run === undefined) {
    tell("Interrupted before anything was measured.");
    return EXIT.interrupted;
  }
  await presentRun(run, outDir, formatNamed(format));
  if (run.manifest.status === "complete") return judge(run, failOn);
  if (run.manifest.status === "failed") {
    tell("error: The run failed. The report says why, and covers what was measured.");
    return EXIT.failed;
  }
  tell(`Interrupted. The report covers the ${plural(run.samples.length, "finished sample")}.`);
  return EXIT.interrupted;
}

export function addRunCommand(program: Command): void {
  const flags: Flags = {};
  const command = program
    .command("run")
    .description("compare servers, given one by one or in an experiment file")
    .usage("[options] <server...> | <file.toml>")
    .argument("[servers...]")
    .addHelpText("after", HELP);
  addFlags(command, flags, Object.entries({ ...KEYS, format: FORMAT_KEY }), "Options:");
  command.option("--dry-run", "check everything, print the time and disk needed, and stop");
  for (const suite of CATALOGUE.suites)
    addFlags(command, flags, suiteKeys(suite), `Options of suite ${suite.name}:`);
  addFlags(
    command,
    flags,
    [...UNSUPPORTED_KEYS].map(([name, help]) => [name, { value: "value", help }]),
  );
  command.action(async (args: string[], options: { dryRun?: boolean }) => {
    const resolved = resolveArguments(args, flags);
    process.exitCode = options.dryRun
      ? await forecastOnly(resolved)
      : await measure(resolved, repeatCommand(args, flags, resolved.experiment.seed));
  });
}
