import { join } from "node:path";
import { ENGINES } from "../engines/index.js";
import type { Restorer, Server } from "../model/engine.js";
import { InputError } from "../model/errors.js";
import type { EngineName } from "../model/experiment.js";
import type { Install } from "../model/install.js";
import type { RestoreStep, Step } from "../model/step.js";

function restorerOf(engine: EngineName): Restorer {
  const { restorer } = ENGINES[engine];
  if (!restorer) throw new InputError(`Set-up files cannot be restored into ${engine}.`);
  return restorer;
}

/** Checks the set-up files and copies them as plain SQL, so that every round restores the same, whatever becomes of them. */
export async function stageSetupFiles(
  plans: Step[][],
  installs: Install[],
  folder: string,
  signal: AbortSignal,
): Promise<void> {
  const staged = new Map<string, string>();
  for (const step of plans.flat()) {
    if (step.kind !== "restore") continue;
    const { sha256 } = step.file;
    step.stagedPath = staged.get(sha256) ?? join(folder, `setup-${staged.size + 1}.sql`);
    if (!staged.has(sha256))
      await restorerOf((installs[0] as Install).engine).stage(step.file, installs, step.stagedPath, signal);
    staged.set(sha256, step.stagedPath);
  }
}

export function restore({ endpoint }: Server, { file, stagedPath }: RestoreStep): Promise<void> {
  return restorerOf(endpoint.engine).restore(endpoint, stagedPath ?? file.path, file.path);
}
