import type { ClusterRequest } from "../../../model/engine.js";
import type { Setting } from "../../../model/experiment.js";
import { didYouMean } from "../../../model/nearest.js";
import { redactValue } from "../../../model/secrets.js";
import { startWithoutCulprits } from "../../shared/culprits.js";
import { StartRefused } from "../../shared/daemon.js";
import { problemWith } from "../../shared/settings.js";
import { type Description, describeServer } from "../describe.js";
import { Postmaster } from "../server/postmaster.js";
import { Sessions } from "../server/sessions.js";
import type { Template } from "../template.js";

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

/** Starts a server once. */
export async function trialStart(
  request: ClusterRequest,
  template: Template,
  settings: Setting[],
): Promise<{ description: Description; problems: string[] }> {
  const variant = request.variant.name;
  const { outcome, remaining, problems } = await startWithoutCulprits(variant, settings, (tried) =>
    attempt(request, template, tried),
  );
  // Where the libraries themselves failed to load, their settings are not at fault.
  const preloaded = !settings.some(
    (setting) => setting.name.endsWith("_libraries") && !remaining.includes(setting),
  );
  const own = remaining.filter(
    ({ name }) =>
      name.includes(".") && !outcome.librarySettings.has(name) && request.needs.readsSetting?.(name),
  );
  // The server does not list them, but they are often what the variants differ in.
  for (const { name, value } of own) outcome.effectiveSettings[name] = redactValue(name, value);
  const others = remaining.filter((setting) => !own.includes(setting));
  if (preloaded) problems.push(...libraryProblems(variant, others, outcome));
  return { description: outcome, problems };
}
