import type { ClusterRequest } from "../../model/engine.js";
import type { VariantInfo } from "../../model/run.js";
import { redactSettings, redactValues } from "../../model/secrets.js";

/** What a run stores of a server that rqps starts, without passwords. */
export function describeVariant(
  { variant, install }: ClusterRequest,
  found: Pick<VariantInfo, "binaryHash" | "build" | "settings" | "effectiveSettings">,
): VariantInfo {
  return {
    name: variant.name,
    engine: install.engine,
    version: install.version,
    source: install.source,
    ...found,
    settings: redactSettings(found.settings),
    sweep: redactValues(variant.sweep),
  };
}
