import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Cluster, ClusterRequest } from "../../model/engine.js";
import { InputError } from "../../model/errors.js";
import type { Setting } from "../../model/experiment.js";
import { MB } from "../../model/units.js";
import type { Warning } from "../../model/warning.js";
import { describeVariant } from "../shared/info.js";
import { overriding, problemWith } from "../shared/settings.js";
import { cacheWarnings } from "../shared/sizing.js";
import { mysqlDialect } from "./dialect.js";
import { serverPath, titleOf } from "./programs.js";
import { MysqlServer } from "./server/server.js";
import { baseSettings } from "./settings/base.js";
import { mergeUserSettings, plainForm, settingsFor } from "./settings/merge.js";
import { type Options, readOptions } from "./settings/options.js";
import { trialStart } from "./settings/trial.js";
import { storageOf } from "./sql/describe.js";
import { Templates } from "./template.js";

/** Page descriptors and hash tables come on top of the pages. */
const POOL_OVERHEAD = 1.1;
/** Mostly the performance schema and the log buffer. */
const BACKGROUND_BYTES = 400 * MB;
const CONNECTION_BYTES = 2 * MB;
const PLUGIN_OPTIONS = /^((early_)?plugin_load(_add)?|plugin_dir|plugin_maturity)$/;
const LOAD_ROCKSDB: Setting = { name: "plugin_load_add", value: "ha_rocksdb.so", source: "base" };

async function hashOf(path: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex");
}

/** The server's options with the user's plugins, and MyRocks loaded if it is wanted and not built in. */
async function optionsWithPlugins(
  request: ClusterRequest,
  given: Setting[],
): Promise<{ options: Options; added: Setting[] }> {
  const plain = given.map((setting) => plainForm(setting, new Map()));
  const read = (added: Setting[]): Promise<Options> => {
    const plugins = [...plain.filter(({ name }) => PLUGIN_OPTIONS.test(name)), ...added];
    return readOptions(
      request,
      plugins.map(({ name, value }) => `--${name}=${value}`),
    );
  };
  const choice = plain.findLast(({ name }) => name === "default_storage_engine");
  const options = await read([]);
  if (choice?.value.toLowerCase() !== "rocksdb" || options.has("rocksdb")) return { options, added: [] };
  const withRocksdb = await read([LOAD_ROCKSDB]);
  if (withRocksdb.has("rocksdb")) return { options: withRocksdb, added: [LOAD_ROCKSDB] };
  const reason = `${titleOf(request.install)} has no MyRocks. Use MariaDB with its RocksDB plugin (mariadb-plugin-rocksdb on Debian), or Percona Server.`;
  throw new InputError(problemWith(request.variant.name, choice, reason));
}

/** The redo log, and a binary log or MyRocks's log with about the data's size. */
function logBytes(effective: Record<string, string>, settings: Setting[], dataBytes: number): number {
  const bytes = (name: string): number => Number(effective[name] ?? 0);
  const byFiles = bytes("innodb_log_file_size") * Math.max(1, bytes("innodb_log_files_in_group"));
  const hasCapacity = settings.some(({ name }) => name === "innodb_redo_log_capacity");
  const redo = hasCapacity
    ? bytes("innodb_redo_log_capacity")
    : Math.max(byFiles, bytes("innodb_redo_log_capacity"));
  const others = Number(effective.log_bin === "ON") + Number(storageOf(effective) === "RocksDB");
  return redo + others * dataBytes;
}

function debugWarnings(variant: string, build: Record<string, string>): Warning[] {
  const message = `Variant "${variant}" is a debug build, whose assertions slow it unevenly. Build it with CMAKE_BUILD_TYPE=RelWithDebInfo.`;
  return build.assertions === "on" ? [{ code: "assertions-enabled", message }] : [];
}

export async function prepareCluster(request: ClusterRequest): Promise<Cluster> {
  const { variant, install, needs } = request;
  const given = settingsFor(install, variant.settings);
  const [{ options, added }, binaryHash] = await Promise.all([
    optionsWithPlugins(request, given),
    hashOf(serverPath(install)),
  ]);
  const user = mergeUserSettings(request, given, options);
  const storage = storageOf(Object.fromEntries(user.settings.map(({ name, value }) => [name, value])));
  const settings = [
    ...overriding(baseSettings(request, storage, options, user.settings), user.settings),
    ...added,
  ];
  const blueprint = { request, options, settings, templates: new Templates(request, options, binaryHash) };
  const { trial, problems } = await trialStart(blueprint);
  if (user.problems.length + problems.length > 0) throw new InputError([...user.problems, ...problems]);

  const { effectiveSettings, build } = trial;
  const cache = storage === "RocksDB" ? "rocksdb_block_cache_size" : "innodb_buffer_pool_size";
  const cacheBytes = Number(effectiveSettings[cache]);
  return {
    info: describeVariant(request, { binaryHash, build, settings, effectiveSettings }),
    dialect: mysqlDialect(storage),
    namesBackends: trial.namesThreads,
    memoryBytes: Math.round(
      cacheBytes * POOL_OVERHEAD + BACKGROUND_BYTES + needs.connections * CONNECTION_BYTES,
    ),
    logBytes: logBytes(effectiveSettings, settings, needs.dataBytes),
    warnings: [
      ...user.warnings,
      ...debugWarnings(variant.name, build),
      ...cacheWarnings(request, cache, cacheBytes),
    ],
    start: () => MysqlServer.start(blueprint, effectiveSettings),
  };
}
