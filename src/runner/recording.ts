import { hostname } from "node:os";
import type { RunEvent } from "../model/event.js";
import type { Experiment } from "../model/experiment.js";
import { type FinishedRound, type Profile, RUN_FORMAT, type Run, type RunManifest } from "../model/run.js";
import type { Sample } from "../model/sample.js";
import { redactExperiment } from "../model/secrets.js";
import { RQPS_VERSION } from "../model/version.js";
import type { Warning } from "../model/warning.js";
import { describeMachine } from "../probes/machine.js";
import { createRunFolder, loadRun, type RunWriter } from "../store/index.js";
import type { Preparation } from "./preparation.js";

function newManifest(experiment: Experiment, preparation: Preparation, command: string): RunManifest {
  const { suite, forecast, contenders } = preparation;
  return {
    format: RUN_FORMAT,
    rqpsVersion: RQPS_VERSION,
    startedAt: new Date().toISOString(),
    status: "running",
    command,
    suite: suite.name,
    experiment: redactExperiment(experiment),
    schedule: forecast.schedule,
    machine: describeMachine(forecast.dataDir),
    variants: contenders.map(({ cluster }) => cluster.info),
    tests: suite
      .tests(experiment.options)
      .filter(({ name }) => experiment.tests.includes(name))
      .map(({ byDefault: _, ...test }) => test),
    finishedRounds: [],
    warnings: [...preparation.warnings],
  };
}

/** A run folder while its run goes on. Samples go straight to disk, so memory stays flat. */
export class Recording {
  measured = 0;
  failed = 0;
  readonly #outDir: string;
  readonly #manifest: RunManifest;
  readonly #writer: RunWriter;
  readonly #onEvent: (event: RunEvent) => void;

  private constructor(
    outDir: string,
    manifest: RunManifest,
    writer: RunWriter,
    onEvent: (event: RunEvent) => void,
  ) {
    this.#outDir = outDir;
    this.#manifest = manifest;
    this.#writer = writer;
    this.#onEvent = onEvent;
  }

  static async create(
    experiment: Experiment,
    preparation: Preparation,
    { outDir, command, onEvent }: { outDir: string; command: string; onEvent(event: RunEvent): void },
  ): Promise<Recording> {
    const manifest = newManifest(experiment, preparation, command);
    return new Recording(outDir, manifest, await createRunFolder(outDir, manifest), onEvent);
  }

  async addSample(sample: Sample): Promise<void> {
    await this.#writer.saveSample(sample);
    if (sample.status === "ok") this.measured++;
    else this.failed++;
    this.#onEvent({ type: "sample", sample });
  }

  get finished(): readonly FinishedRound[] {
    return this.#manifest.finishedRounds ?? [];
  }

  async finishRound(round: Omit<FinishedRound, "host">): Promise<void> {
    this.#manifest.finishedRounds = [...this.finished, { ...round, host: hostname() }];
    await this.#writer.saveManifest(this.#manifest);
  }

  load(): Promise<Run> {
    return loadRun(this.#outDir);
  }

  addProfile(profile: Profile): Promise<void> {
    return this.#writer.saveProfile(profile);
  }

  warn(warning: Warning): void {
    if (this.#manifest.warnings.some(({ message }) => message === warning.message)) return;
    this.#manifest.warnings.push(warning);
    this.#onEvent({ type: "warning", warning });
  }

  async close(status: RunManifest["status"]): Promise<Run> {
    await this.#writer.saveManifest({ ...this.#manifest, status });
    return this.load();
  }
}
