import type { Run, RunManifest } from "../model/run.js";
import { plural } from "../model/units.js";
import type { Warning } from "../model/warning.js";

/** Null if imported. A steered run may end early, go on longer, or leave tests out of a round. */
function plannedSamples(manifest: RunManifest): number | null {
  const { experiment, status, tests, variants, finishedRounds } = manifest;
  if (!experiment) return null;
  const finished = finishedRounds ?? [];
  const toCome =
    status === "complete" && finishedRounds ? 0 : Math.max(0, experiment.rounds - finished.length);
  const testRounds = finished.reduce(
    (sum, round) => sum + (round.tests ?? tests).length,
    toCome * tests.length,
  );
  return testRounds * experiment.clients.length * variants.length;
}

/** Null if the run is whole. */
export function partialWarning({ manifest, samples }: Run): Warning | null {
  const { status } = manifest;
  const planned = plannedSamples(manifest) ?? samples.length;
  if (status === "complete" && samples.length >= planned) return null;
  const state = {
    complete: "is incomplete",
    running: "is still going or was killed",
    interrupted: "was interrupted",
    failed: "failed",
  }[status];
  const held = `${samples.length.toLocaleString("en-US")} of ${plural(planned, "sample")}`;
  return {
    code: "partial-run",
    message: `The run ${state}: it holds ${held}. Only rounds that both sides finished are compared; run it again for the rest.`,
  };
}
