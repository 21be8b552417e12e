import type { Experiment, Setting } from "./experiment.js";
import { withoutPassword } from "./url.js";

const HIDDEN = "***";

const SECRET_NAME = /password|passwd|passphrase|secret/i;
/** Settings about passwords that hold none, and that a comparison may well be about. */
const HARMLESS_NAME = /^(password_encryption|md5_password_warnings|\w+_supports_reload)$/i;
/** Up to the last `@`, since people paste passwords without escaping them. What follows `user@host:` is a port. */
const URL_PASSWORD = /(:\/\/(?![^\s:/]*@[^\s:/]*:\d{1,5}[/?])[^\s:/]*:)\S*@/g;
const QUERY_PASSWORD = /([?&]\w*password=)[^\s&]*/gi;
const KEYWORD_PASSWORD = /((?<![?&\w])\w*password\s*=\s*)(?:'(?:\\.|[^'\\])*'?|(?:\\.|\S)+)/gi;

/** Hides the passwords of URLs and connection strings within any text. */
export function redact(text: string): string {
  return text
    .replace(URL_PASSWORD, `$1${HIDDEN}@`)
    .replace(QUERY_PASSWORD, `$1${HIDDEN}`)
    .replace(KEYWORD_PASSWORD, `$1${HIDDEN}`);
}

/** A setting's value as it may be shown or stored. */
export function redactValue(name: string, value: string): string {
  return value !== "" && SECRET_NAME.test(name) && !HARMLESS_NAME.test(name) ? HIDDEN : redact(value);
}

export function redactSettings(settings: readonly Setting[]): Setting[] {
  return settings.map((setting) => ({ ...setting, value: redactValue(setting.name, setting.value) }));
}

/** Values by setting name, such as the point of a sweep. */
export function redactValues(values: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, redactValue(name, value)]));
}

export function redactExperiment(experiment: Experiment): Experiment {
  const variants = experiment.variants.map((variant) => ({
    ...variant,
    server:
      variant.server.kind === "url"
        ? { ...variant.server, url: withoutPassword(variant.server.url) }
        : variant.server,
    settings: redactSettings(variant.settings),
    sweep: redactValues(variant.sweep),
  }));
  return { ...experiment, variants };
}
