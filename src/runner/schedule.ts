// Whether a run's servers take turns in slices, or are up one at a time.
import { ENGINES } from "../engines/index.js";
import type { Cluster } from "../model/engine.js";
import { InputError } from "../model/errors.js";
import type { Experiment, Schedule, VariantSpec } from "../model/experiment.js";
import { mayWrite, type Step } from "../model/step.js";
import type { Needs } from "../model/suite.js";
import { formatBytes } from "../model/units.js";
import { availableMemoryBytes } from "../probes/machine.js";

/** What the servers that are up at one time take, given what each takes. */
export function peak(amounts: number[], schedule: Schedule): number {
  return schedule === "sliced" ? amounts.reduce((sum, amount) => sum + amount, 0) : Math.max(0, ...amounts);
}

/** Data that its buffer pool does not hold needs the file cache too. */
export function cachesData(clusters: Cluster[], needs: Needs, schedule: Schedule): boolean {
  const wanted = clusters.map(({ memoryBytes }) => Math.max(memoryBytes, needs.dataBytes));
  return peak(wanted, schedule) <= availableMemoryBytes();
}

function backgroundSettingsOf({ server, settings }: VariantSpec): Map<string, string> {
  const { backgroundSettings } = ENGINES[server.engine];
  const all = settings.map(({ name, value }) => [name.toLowerCase().replaceAll("-", "_"), value] as const);
  return new Map(all.filter(([name]) => backgroundSettings.test(name)));
}

/** The settings of vacuums, checkpoints and the like that the user has not given to all variants alike. */
export function unequalBackgroundSettings(variants: readonly VariantSpec[]): string[] {
  const chosen = variants.map(backgroundSettingsOf);
  const names = new Set(chosen.flatMap((settings) => [...settings.keys()]));
  return [...names].filter((name) => new Set(chosen.map((settings) => settings.get(name))).size > 1);
}

export function chooseSchedule(
  { schedule, variants }: Experiment,
  { clusters, needs, steps }: { clusters: Cluster[]; needs: Needs; steps: readonly Step[] },
  onNotice: (message: string) => void,
): Schedule {
  if (schedule === "auto") {
    const [setting] = steps.some(mayWrite) ? unequalBackgroundSettings(variants) : [];
    if (setting === undefined) return cachesData(clusters, needs, "sliced") ? "sliced" : "isolated";
    onNotice(
      `The variants differ in ${setting}, and taking turns would hide the cost of background writes, so one server runs at a time. That is noisier: give it a longer --duration, or choose --schedule sliced.`,
    );
    return "isolated";
  }
  const available = availableMemoryBytes();
  const wanted = peak(
    clusters.map(({ memoryBytes }) => memoryBytes),
    schedule,
  );
  if (schedule === "isolated" || wanted <= available) return schedule;
  throw new InputError(
    `The sliced schedule keeps all servers up, which takes ${formatBytes(wanted)} of memory, but ${formatBytes(available)} is available. Use --schedule isolated, or lower the buffer pools.`,
  );
}
