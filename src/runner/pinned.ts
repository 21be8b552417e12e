// Turns a stored experiment back into one that runs exactly as it did, or will.
import { InputError } from "../model/errors.js";
import type { Experiment, Setting, VariantSpec } from "../model/experiment.js";
import type { VariantInfo } from "../model/run.js";
import { redactValue } from "../model/secrets.js";

/** `pg@17` becomes the `pg@17.6` that it was found to mean. */
export function pinVersions(
  experiment: Experiment,
  found: readonly Pick<VariantInfo, "version">[],
): Experiment {
  const variants = experiment.variants.map((variant, index): VariantSpec => {
    const { server } = variant;
    const version = found[index]?.version;
    return server.kind === "release" && version ? { ...variant, server: { ...server, version } } : variant;
  });
  return { ...experiment, variants };
}

function isHidden(name: string, value: string): boolean {
  const filled = value.replaceAll("***", "secret");
  return filled !== value && redactValue(name, filled) === value;
}

/** Settings that hold a password are stored without it, so their values come from the environment. */
export function restoreSecrets(experiment: Experiment): Experiment {
  const problems = new Set<string>();
  const variants = experiment.variants.map((variant, index) => {
    const restore = (setting: Setting): Setting => {
      const { name, value } = setting;
      const isOverridden = variant.settings.findLast((other) => other.name === name) !== setting;
      if (isOverridden || !isHidden(name, value)) return setting;
      const variable = `RQPS_SECRET_${index + 1}_${name.toUpperCase().replace(/\W/g, "_")}`;
      const given = process.env[variable];
      if (given !== undefined && redactValue(name, given) === value) return { ...setting, value: given };
      problems.add(
        `Variant "${variant.name}": ${name} holds a password, which rqps does not store. Set ${variable} to its whole value (${value}).`,
      );
      return setting;
    };
    return { ...variant, settings: variant.settings.map(restore) };
  });
  if (problems.size > 0) throw new InputError([...problems]);
  return { ...experiment, variants };
}
