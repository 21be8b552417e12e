import type mysql from "mysql2/promise";
import { isSecret } from "../../shared/settings.js";
import type { StorageEngine } from "../dialect.js";
import { valuesOf } from "./sessions.js";

export interface Description {
  effectiveSettings: Record<string, string>;
  build: Record<string, string>;
}

/** Places, identities, and what merely restates the version or the state of the server. */
const NOISE =
  /^(\w*(port|socket|_file|dir|_directory|_directories|_basename)|(?!innodb_(temp_)?data_file)\w+_path|log_bin_index|relay_log(_index)?|log_error|secure_file_priv|hostname|server_uu?id|build_id|license|version\w*|\w+_version|gtid_(executed|purged|owned|\w+_pos|binlog_state)|wsrep_node_name|report_host|rocksdb_git_hash)$/;
const KEPT = new Set(["core_file", "tls_version", "rocksdb_table_format_version"]);

export function storageOf(settings: Record<string, string>): StorageEngine {
  return settings.default_storage_engine?.toLowerCase() === "rocksdb" ? "RocksDB" : "InnoDB";
}

export async function describeServer(connection: mysql.Connection): Promise<Description> {
  const variables = await valuesOf(connection, "SHOW GLOBAL VARIABLES");
  const variable = (name: string): string => variables.get(name) ?? "";
  const shown = [...variables].filter(
    ([name, value]) => (KEPT.has(name) || !NOISE.test(name)) && !isSecret(name, value),
  );
  return {
    effectiveSettings: Object.fromEntries(shown.sort(([a], [b]) => (a < b ? -1 : 1))),
    build: {
      distribution: variable("version_comment"),
      platform: `${variable("version_compile_os")} ${variable("version_compile_machine")}`,
      assertions: /-debug/.test(variable("version")) ? "on" : "off",
    },
  };
}
