import type { Setting } from "../../../model/experiment.js";
import { redact, redactValue } from "../../../model/secrets.js";

const LONGEST_SHOWN = 80;

export function isSecret(name: string, value: string): boolean {
  return redactValue(name, value) !== value;
}

/** A server's message may quote any part of a value, so none of it is shown for a secret. */
export function reasonFor(setting: Setting, serverMessage: string): string {
  return isSecret(setting.name, setting.value) ? "the server rejects its value." : serverMessage;
}

export function withoutSecrets(text: string, settings: Setting[]): string {
  return redact(
    settings.reduce((clean, { name, value }) => clean.split(value).join(redactValue(name, value)), text),
  );
}

/** Reads a Boolean as Postgres does, which takes any unique prefix. */
export function booleanOf(value: string): boolean | undefined {
  if (/^(on|t|tr|tru|true|y|ye|yes|1)$/i.test(value)) return true;
  return /^(of|off|f|fa|fal|fals|false|n|no|0)$/i.test(value) ? false : undefined;
}

export function configText(settings: Pick<Setting, "name" | "value">[]): string {
  const quoted = (value: string): string =>
    value.replaceAll("\\", "\\\\").replaceAll("'", "''").replaceAll("\n", "\\n").replaceAll("\r", "\\r");
  return settings.map(({ name, value }) => `${name} = '${quoted(value)}'\n`).join("");
}

/** Names the variant, and the file and line where the setting has them. */
export function problemWith(variant: string, setting: Setting, reason: string): string {
  const { name, file, line, source } = setting;
  const value = redactValue(name, setting.value);
  const shown = (text: string): string =>
    JSON.stringify(text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}...` : text).slice(1, -1);
  const place = file === undefined ? "" : `, ${file}${line === undefined ? "" : ` line ${line}`}`;
  const origin = source === "base" ? ", base setting" : place;
  return `Variant "${variant}"${origin}: ${shown(name)} = ${shown(value)}: ${reason}`;
}

/** What a server that refused to start said, on one line. */
export function refusalIn(log: string): string {
  const messages = [
    ...log.matchAll(/\b(LOG|WARNING|ERROR|FATAL|PANIC|DETAIL|HINT): {2}(?:[0-9A-Z]{5}: )?(.*)/g),
  ]
    .filter(([, level, text = ""]) => level !== "LOG" || /invalid|parameter|could not|syntax/.test(text))
    .map(([, , text = ""]) => text.replace(/ in file ".*" line \d+.*/, "").replace(/\.?$/, "."))
    .filter((text) => !/^configuration file .* contains errors/.test(text));
  return [...new Set(messages)].join(" ") || log.trim();
}
