import { existsSync } from "node:fs";
import type { ClusterRequest } from "../../../model/engine.js";
import type { Setting } from "../../../model/experiment.js";
import type { Install } from "../../../model/install.js";
import { didYouMean } from "../../../model/nearest.js";
import { formatBytes } from "../../../model/units.js";
import type { Warning } from "../../../model/warning.js";
import { problemWith } from "../../shared/settings.js";
import { isMariadb, titleOf } from "../programs.js";
import { ALLOCATOR, FIXED } from "./file.js";
import type { Options } from "./options.js";
import { booleanOf, numberOf } from "./values.js";

/** Places, listeners, accounts and the error log, and what would keep the server from serving. */
const MANAGED = new RegExp(
  `^(${[
    "basedir|datadir|\\w*tmpdir|chroot|user|port|extra_port|admin_\\w+|mysqlx\\w*|secure_file_priv|init_file",
    "(innodb|rocksdb|aria)_\\w*(_dir|_datadir|_directory|_directories|_dir_path)|rocksdb_datadir",
    "(slow_query|general)_log_file|log_slow_query_file|log_bin_index|relay_log(_index)?|log_basename",
    "log_error(_services|_suppression_list)?|silent_startup|ssl(_\\w+)?|tls_\\w+|require_secure_transport",
    "skip_(networking|grant_tables)|daemonize|bootstrap|initialize\\w*|help|version|validate_config|defaults_\\w+",
  ].join("|")})$`,
);
/** Each use adds to the earlier ones. */
const CUMULATIVE =
  /^(plugin_load_add|optimizer_switch|performance_schema_instrument|innodb_monitor_\w+|(binlog|replicate)_\w*(do|ignore)_\w+)$/;
const FILE_LISTS = /^innodb_(temp_)?data_file_path$/;
const MEMORY = /^(innodb_buffer_pool_size|innodb_log_buffer_size|rocksdb_block_cache_size|key_buffer_size)$/;
/** Only builds with libnuma have it, and it does nothing on a machine with one memory node. */
const NUMA = "innodb_numa_interleave";
/** The sampler's connection, and one for loading and maintenance. */
const OWN_CONNECTIONS = 2;
const MOST_SETTINGS = 1000;

export interface Merged {
  /** The user's, by their plain names. */
  settings: Setting[];
  problems: string[];
  warnings: Warning[];
}

/** Leaves out the groups of an option file that are for another server, such as [mysqld-5.7]. */
export function settingsFor(install: Install, settings: Setting[]): Setting[] {
  const series = install.version.split(".").slice(0, 2).join(".");
  const programs = isMariadb(install) ? ["mysqld", "mariadb", "mariadbd"] : ["mysqld"];
  const groups = [
    ...programs.flatMap((name) => [name, `${name}-${series}`, `${name}_safe`, `${name}-safe`]),
    ...["server", ...(isMariadb(install) ? ["client-server"] : [])],
  ];
  return settings.filter(({ group }) => group === undefined || groups.includes(group));
}

/** Without `loose_`, and with `skip_log_bin` as `log_bin = OFF`. */
export function plainForm(setting: Setting, options: Options): Setting {
  const name = setting.name
    .toLowerCase()
    .replaceAll("-", "_")
    .replace(/^loose_/, "");
  const [, prefix, rest = ""] = /^(skip|disable|enable)_(.+)/.exec(name) ?? [];
  const isOn = booleanOf(setting.value);
  if (
    prefix === undefined ||
    options.has(name) ||
    isOn === undefined ||
    !(options.has(rest) || MANAGED.test(rest))
  )
    return { ...setting, name };
  return { ...setting, name: rest, value: isOn === (prefix === "enable") ? "ON" : "OFF" };
}

function isManaged({ name, value }: Setting): boolean {
  return MANAGED.test(name) || Object.hasOwn(FIXED, name) || (FILE_LISTS.test(name) && value.includes("/"));
}

function flawOf({ name, value }: Setting, options: Options, request: ClusterRequest): string | undefined {
  const { install, needs, memoryBytes } = request;
  const [kind, amount] = [options.get(name), numberOf(value) ?? 0];
  const needed = needs.connections + OWN_CONNECTIONS;
  if (kind === undefined)
    return `${titleOf(install)} has no such setting. ${didYouMean(name, [...options.keys()])}`.trim();
  if (value.includes("\0")) return "a value cannot hold a NUL character. Remove it.";
  if (kind !== "value" && booleanOf(value) === undefined) return "write ON or OFF.";
  if (name === "default_storage_engine" && !/^(innodb|rocksdb)$/i.test(value))
    return "rqps runs its suites on InnoDB or RocksDB. Choose one of the two.";
  if (name === "max_connections" && amount > 0 && amount < needed)
    return `the run needs ${needed} connections, ${OWN_CONNECTIONS} of them for rqps itself. Raise it, or use fewer clients.`;
  if (MEMORY.test(name) && amount > memoryBytes)
    return `this is ${formatBytes(amount)}, but a server can have only ${formatBytes(memoryBytes)} of memory here. Lower it, or override it with +${name}=SIZE or under [settings].`;
  return undefined;
}

/** Why a setting that the server does not know is no error. */
function excuseFor(written: Setting, { name, value, source }: Setting, install: Install): string | undefined {
  if (/^loose[_-]/i.test(written.name))
    return `${titleOf(install)} has no such setting, and it is marked loose`;
  if (source !== "overlay") return undefined;
  if (name === NUMA) return "this build has no NUMA support";
  if (name === ALLOCATOR) return `there is no ${value}, so the server uses its own allocator`;
  return written.group?.endsWith("safe") ? "rqps does not use mysqld_safe" : undefined;
}

function managedWarning(variant: string, managed: Setting[]): Warning[] {
  const files = [...new Set(managed.map(({ file }) => file))];
  const inFile = (file: string | undefined): string =>
    `${file} (${managed.flatMap((setting) => (setting.file === file ? `${setting.name} on line ${setting.line}` : [])).join(", ")})`;
  const message = `Variant "${variant}": rqps chooses the paths, port, user and TLS of its servers, and so overrides part of ${files.map(inFile).join(" and ")}. Give --data-dir to choose the disk.`;
  return managed.length > 0 ? [{ code: "managed-setting", message }] : [];
}

/** Lets a later setting win, and takes out those that cannot go into the server's option file. */
export function mergeUserSettings(request: ClusterRequest, given: Setting[], options: Options): Merged {
  const variant = request.variant.name;
  const merged: Merged = { settings: [], problems: [], warnings: [] };
  if (given.length > MOST_SETTINGS) {
    merged.problems.push(`Variant "${variant}" has ${given.length} settings. Give ${MOST_SETTINGS} at most.`);
    return merged;
  }
  const plain = given.map((setting) => plainForm(setting, options));
  const managed: Setting[] = [];
  for (const [index, setting] of plain.entries()) {
    const { name, value, source } = setting;
    if (!CUMULATIVE.test(name) && plain.findLast((other) => other.name === name) !== setting) continue;
    const about = (reason: string): string => problemWith(variant, setting, reason);
    const excuse = options.has(name)
      ? undefined
      : excuseFor(given[index] as Setting, setting, request.install);
    if (name === "log_bin" && booleanOf(value) === undefined) {
      if (source === "overlay" && value.includes("/")) managed.push(setting);
      merged.settings.push({ ...setting, value: "ON" });
    } else if (name === ALLOCATOR && value.startsWith("/") && existsSync(value))
      merged.settings.push(setting);
    else if (isManaged(setting) && source === "overlay") managed.push(setting);
    else if (isManaged(setting)) merged.problems.push(about("rqps manages this setting. Remove it."));
    else if (excuse !== undefined)
      merged.warnings.push({ code: "ignored-setting", message: about(`ignored, because ${excuse}.`) });
    else {
      const flaw =
        name === ALLOCATOR
          ? "there is no such library. Give its whole path."
          : flawOf(setting, options, request);
      if (flaw === undefined) merged.settings.push(setting);
      else merged.problems.push(about(flaw));
    }
  }
  merged.warnings.unshift(...managedWarning(variant, managed));
  return merged;
}
