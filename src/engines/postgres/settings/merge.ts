import type { Setting, VariantSpec } from "../../../model/experiment.js";
import type { Warning } from "../../../model/warning.js";
import { problemWith } from "../../shared/settings.js";
import { booleanOf } from "./text.js";

/** rqps depends on these to reach the server, to keep others out and to read its log. */
export const FIXED: ReadonlyMap<string, string> = new Map([
  ["listen_addresses", "127.0.0.1"],
  ["unix_socket_directories", ""],
  ["ssl", "off"],
  ["restart_after_crash", "off"],
  ["logging_collector", "off"],
  ["log_destination", "stderr"],
  ["log_line_prefix", "%n [%p] "],
  ["log_min_messages", "warning"],
  ["log_checkpoints", "on"],
  ["log_autovacuum_min_duration", "0"],
  ["lc_messages", "C"],
]);

const PLACES = /^(port|data_directory|(config|hba|ident|external_pid)_file|unix_socket_\w+)$/;
const INCLUDES = /^include(_dir|_if_exists)?$/;
const NAME = /^[a-z_]\w{0,99}(\.[a-z_]\w{0,99})?$/;
const MOST_SETTINGS = 1000;

export interface Merged {
  /** The user's, in lower case, each once. */
  settings: Setting[];
  problems: string[];
  warnings: Warning[];
}

function agreesWithFixed({ name, value }: Setting): boolean {
  const fixed = FIXED.get(name);
  if (fixed === "on" || fixed === "off") return booleanOf(value) === booleanOf(fixed);
  return fixed?.toLowerCase() === value.toLowerCase();
}

function flawOf({ name, value }: Setting): string | undefined {
  if (!NAME.test(name))
    return "this is no setting's name. Names hold letters, digits, underscores and one dot at most.";
  if (INCLUDES.test(name))
    return "rqps does not follow includes here. Put the included settings in the config file.";
  if (value.includes("\0")) return "a value cannot hold a NUL character. Remove it.";
  if (name === "data_checksums" && booleanOf(value) === undefined) return 'write "on" or "off".';
  return undefined;
}

/** Lets a later setting win, and takes out those that cannot go into a config file. */
export function mergeUserSettings(variant: VariantSpec): Merged {
  const latest = new Map<string, Setting>();
  for (const setting of variant.settings) {
    const name = setting.name.toLowerCase();
    latest.set(name, { ...setting, name });
  }
  const merged: Merged = { settings: [], problems: [], warnings: [] };
  if (latest.size > MOST_SETTINGS) {
    merged.problems.push(
      `Variant "${variant.name}" has ${latest.size} settings. Give ${MOST_SETTINGS} at most.`,
    );
    return merged;
  }
  for (const setting of latest.values()) {
    if (agreesWithFixed(setting)) continue;
    const about = (reason: string): string => problemWith(variant.name, setting, reason);
    const flaw = flawOf(setting);
    if (flaw !== undefined) merged.problems.push(about(flaw));
    else if (!FIXED.has(setting.name) && !PLACES.test(setting.name)) merged.settings.push(setting);
    else if (setting.source !== "overlay")
      merged.problems.push(about("rqps manages this setting. Remove it."));
    else {
      const message = about("ignored, because rqps manages this setting. Remove it from the file.");
      merged.warnings.push({ code: "managed-setting", message });
    }
  }
  return merged;
}

/** What goes into the server's config file. Checksums are chosen by initdb. */
export function fileSettings(settings: Setting[]): Pick<Setting, "name" | "value">[] {
  const fixed = [...FIXED].map(([name, value]) => ({ name, value }));
  return [...settings.filter(({ name }) => name !== "data_checksums"), ...fixed];
}
