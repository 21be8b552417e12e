import type { Setting } from "../../../model/experiment.js";
import { GB, MB } from "../../../model/units.js";
import { bufferBytes, clamp, connectionLimit, type Sizing } from "../../shared/sizing.js";
import type { StorageEngine } from "../dialect.js";
import type { Options } from "./options.js";
import { booleanOf, settingValue } from "./values.js";

type Values = Record<string, string>;

/** MySQL rounds a pool up to whole chunks, which are this size unless the pool is smaller. */
const POOL_CHUNK = 128 * MB;
const SMALLEST_POOL = 8 * MB;

const COMMON: Values = {
  // As Postgres has UTF8 with the C locale.
  character_set_server: "utf8mb4",
  collation_server: "utf8mb4_bin",
  // Postgres writes one log, and neither runs queries in parallel nor keeps their results.
  log_bin: "OFF",
  innodb_parallel_read_threads: "1",
  innodb_ddl_threads: "1",
  query_cache_type: "OFF",
  // Postgres keeps statistics too, and only this tells which thread serves a session of MySQL's.
  performance_schema: "ON",
  // Dirty pages wait for the redo log to fill, as those of Postgres wait for a checkpoint.
  innodb_max_dirty_pages_pct: "90",
  innodb_max_dirty_pages_pct_lwm: "80",
  innodb_adaptive_flushing_lwm: "50",
  innodb_idle_flush_pct: "0",
  innodb_buffer_pool_load_at_startup: "OFF",
  innodb_buffer_pool_dump_at_shutdown: "OFF",
  // The defaults of these differ between MySQL 8.0, MySQL 8.4 and MariaDB.
  innodb_adaptive_hash_index: "OFF",
  innodb_autoinc_lock_mode: "2",
  innodb_change_buffering: "none",
  innodb_doublewrite_pages: "128",
  innodb_flush_neighbors: "0",
  innodb_io_capacity: "10000",
  innodb_io_capacity_max: "20000",
  innodb_log_buffer_size: "64M",
  innodb_purge_threads: "4",
  innodb_use_fdatasync: "ON",
  max_allowed_packet: "64M",
  max_prepared_stmt_count: "1048576",
};

/** From Mark Callaghan's cz12a configuration. */
const PUBLISHED: Values = {
  log_bin: "ON",
  binlog_format: "ROW",
  sync_binlog: "0",
  max_binlog_size: "256M",
  character_set_server: "latin1",
  collation_server: "latin1_swedish_ci",
  eq_range_index_dive_limit: "10",
  innodb_adaptive_flushing_lwm: "10",
  innodb_change_buffering: "all",
  innodb_idle_flush_pct: "1",
  innodb_log_writer_threads: "OFF",
  innodb_max_purge_lag: "500000",
  innodb_max_purge_lag_delay: "1000000",
};

function megabytes(bytes: number): string {
  return `${Math.floor(bytes / MB)}M`;
}

function poolBytes(sizing: Sizing): number {
  const bytes = Math.max(SMALLEST_POOL, bufferBytes(sizing));
  if (bytes < POOL_CHUNK) return bytes;
  const round = sizing.ioBound || sizing.needs.tuning === "published" ? Math.floor : Math.ceil;
  return round(bytes / POOL_CHUNK) * POOL_CHUNK;
}

/** Smaller than Postgres's limit, because InnoDB makes the whole log at every start. */
function redoBytes({ needs, memoryBytes }: Sizing): number {
  if (needs.tuning === "published") return clamp(memoryBytes, 2 * GB, 96 * GB);
  return clamp(needs.dataBytes * 4, 256 * MB, 16 * GB);
}

/** 0 leaves the log in the server's memory at commit, as synchronous_commit = off does. */
function flushAtCommit({ needs }: Sizing): string {
  if (needs.durable) return "1";
  return needs.tuning === "published" ? "2" : "0";
}

function storageValues(sizing: Sizing, storage: StorageEngine, options: Options): Values {
  const direct = sizing.ioBound || sizing.needs.tuning === "published";
  if (storage === "RocksDB") {
    return {
      default_tmp_storage_engine: "InnoDB",
      innodb_buffer_pool_size: megabytes(POOL_CHUNK),
      rocksdb_block_cache_size: megabytes(poolBytes(sizing)),
      rocksdb_flush_log_at_trx_commit: flushAtCommit(sizing),
      rocksdb_use_direct_reads: direct ? "ON" : "OFF",
      rocksdb_use_direct_io_for_flush_and_compaction: direct ? "ON" : "OFF",
      // An index is built in one transaction, and a test may change every row in one.
      rocksdb_max_row_locks: "1073741824",
    };
  }
  const redo = redoBytes(sizing);
  return {
    innodb_buffer_pool_size: megabytes(poolBytes(sizing)),
    innodb_flush_method: direct ? "O_DIRECT" : "fsync",
    ...(options.has("innodb_redo_log_capacity")
      ? { innodb_redo_log_capacity: megabytes(redo) }
      : { innodb_log_file_size: megabytes(redo / logFiles(options)) }),
  };
}

/** MySQL before 8.0.30 has two log files, and MariaDB one. */
function logFiles(options: Options): number {
  return options.has("innodb_dedicated_server") ? 2 : 1;
}

/** Base settings that would defeat what the user asks for in other words. */
function yieldingTo(user: Setting[]): string[] {
  const sets = (name: string): boolean => settingValue(user, name) !== undefined;
  const dedicated = booleanOf(settingValue(user, "innodb_dedicated_server") ?? "");
  return [
    ...(dedicated ? ["innodb_buffer_pool_size", "innodb_redo_log_capacity", "innodb_log_file_size"] : []),
    ...(sets("innodb_log_file_size") || sets("innodb_log_files_in_group")
      ? ["innodb_redo_log_capacity"]
      : []),
    ...(sets("character_set_server") ? ["collation_server"] : []),
    ...(sets("collation_server") ? ["character_set_server"] : []),
    ...(sets("innodb_io_capacity") ? ["innodb_io_capacity_max"] : []),
    ...(sets("query_cache_size") ? ["query_cache_type"] : []),
  ];
}

/** The same for every variant, but for those settings that a server lacks. */
export function baseSettings(
  request: Sizing,
  storage: StorageEngine,
  options: Options,
  user: Setting[],
): Setting[] {
  const values: Values = {
    ...COMMON,
    ...(request.needs.tuning === "published" && PUBLISHED),
    ...storageValues(request, storage, options),
    innodb_flush_log_at_trx_commit: flushAtCommit(request),
    max_connections: String(connectionLimit(request.needs)),
    // MySQL's default is 1 and MariaDB's 0, which shows once the user turns the binary log on.
    ...(request.needs.tuning !== "published" && { sync_binlog: request.needs.durable ? "1" : "0" }),
  };
  const yielding = yieldingTo(user);
  return Object.entries(values)
    .filter(([name]) => options.has(name) && !yielding.includes(name))
    .map(([name, value]) => ({ name, value, source: "base" }));
}
