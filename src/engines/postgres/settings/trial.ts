import type { ClusterRequest } from "../../../model/engine.js";
import { RunError } from "../../../model/errors.js";
import type { Setting } from "../../../model/experiment.js";
import { didYouMean } from "../../../model/nearest.js";
import { type Description, describeServer } from "../describe.js";
import { Postmaster, StartRefused } from "../server/postmaster.js";
import { Sessions } from "../server/sessions.js";
import type { Template } from "../template.js";
import { problemWith, reasonFor } from "./text.js";

/** A server that starts can still refuse every connection, as when it cannot load a session's library. */
async function attempt(
  request: ClusterRequest,
  template: Template,
  settings: Setting[],
): Promise<Description | string> {
  let postmaster: Postmaster | undefined;
  try {
    postmaster = await Postmaster.start(request, template, settings);
    const sessions = new Sessions(postmaster.endpoint);
    return await describeServer(await sessions.connect()).finally(() => sessions.abandon());
  } catch (error) {
    if (error instanceof StartRefused) return error.reason;
    if (error instanceof Error && "severity" in error) return `${error.message}.`;
    throw error;
  } finally {
    await postmaster?.stop();
  }
}

/** Postgres takes any name with a dot, and only warns when a library rejects a value. */
function libraryProblems(variant: string, settings: Setting[], { librarySettings }: Description): string[] {
  return settings
    .filter(({ name }) => name.includes(".") && librarySettings.get(name) !== "set")
    .map((setting) => {
      const hint = didYouMean(setting.name, [...librarySettings.keys()]);
      const reason = librarySettings.has(setting.name)
        ? "its library rejects this value. See the library's manual for valid ones."
        : `no loaded library defines it, so it would do nothing. Add its library to shared_preload_libraries. ${hint}`;
      return problemWith(variant, setting, reason.trim());
    });
}

/** Starts a server once. If it refuses, the culprit is the setting whose absence changes the refusal. */
export async function trialStart(
  request: ClusterRequest,
  template: Template,
  settings: Setting[],
): Promise<{ description: Description; problems: string[] }> {
  const variant = request.variant.name;
  const problems: string[] = [];
  const gist = (refusal: Description | string): string =>
    typeof refusal === "string" ? refusal.replace(/\d+|server-\w+/g, "") : "";
  let remaining = settings;
  let outcome = await attempt(request, template, remaining);
  while (typeof outcome === "string") {
    const refusal = outcome;
    const isNamed = ({ name }: Setting): number => Number(refusal.replaceAll(" ", "_").includes(name));
    const isUsers = ({ source }: Setting): number => Number(source !== "base");
    for (const suspect of remaining.toSorted((a, b) => isUsers(b) - isUsers(a) || isNamed(b) - isNamed(a))) {
      const others = remaining.filter((setting) => setting !== suspect);
      const without = await attempt(request, template, others);
      if (gist(without) === gist(refusal)) continue;
      problems.push(
        problemWith(variant, suspect, `the server does not start with it: ${reasonFor(suspect, refusal)}`),
      );
      [remaining, outcome] = [others, without];
      break;
    }
    if (outcome === refusal) {
      throw new RunError(
        [...problems, `Variant "${variant}": the server does not start: ${refusal}`].join("\n"),
      );
    }
  }
  // Where the libraries themselves failed to load, their settings are not at fault.
  const preloaded = !settings.some(
    (setting) => setting.name.endsWith("_libraries") && !remaining.includes(setting),
  );
  if (preloaded) problems.push(...libraryProblems(variant, remaining, outcome));
  return { description: outcome, problems };
}
