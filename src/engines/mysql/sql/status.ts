import type { BufferCounts } from "../../../model/engine.js";
import type { TimedEvent } from "../../../model/sample.js";
import type { StorageEngine } from "../dialect.js";
import { type Sessions, valuesOf } from "./sessions.js";

/** The status variables behind each counter. */
interface Sources {
  /** The first that the server has. */
  log: string[];
  /** Hits are these, less the misses where `countsMisses`. */
  lookups: string;
  countsMisses: boolean;
  misses: string;
  /** Pages read from files, ahead of need too. */
  reads: string;
  /** Totals that grow only while background work goes on. */
  activities: (Pick<TimedEvent, "kind" | "detail"> & { total: string })[];
}

const SOURCES: Record<StorageEngine, Sources> = {
  InnoDB: {
    log: ["innodb_redo_log_current_lsn", "innodb_lsn_current", "innodb_os_log_written"],
    lookups: "innodb_buffer_pool_read_requests",
    countsMisses: true,
    misses: "innodb_buffer_pool_reads",
    reads: "innodb_pages_read",
    activities: [{ kind: "checkpoint", detail: "page flushing", total: "innodb_buffer_pool_pages_flushed" }],
  },
  RocksDB: {
    log: ["rocksdb_wal_bytes"],
    lookups: "rocksdb_block_cache_hit",
    countsMisses: false,
    misses: "rocksdb_block_cache_miss",
    reads: "rocksdb_block_cache_miss",
    activities: [
      { kind: "checkpoint", detail: "memtable flush", total: "rocksdb_flush_write_bytes" },
      { kind: "vacuum", detail: "compaction", total: "rocksdb_compact_write_bytes" },
    ],
  },
};

/** A reading takes the server about a millisecond. */
const WATCH_SECONDS = 1;

interface Reading {
  /** Epoch seconds. */
  time: number;
  values: Map<string, string>;
}

function numberIn({ values }: Reading, name: string | undefined): number | null {
  const value = values.get(name ?? "");
  return value === undefined ? null : Number(value);
}

/** Reads the server's status variables, and notes the background work that went on between readings. */
export class Status {
  readonly #sessions: Sessions;
  readonly #sources: Sources;
  readonly #query: string;
  readonly #events: TimedEvent[] = [];
  #last: Reading = { time: 0, values: new Map() };

  constructor(sessions: Sessions, storage: StorageEngine) {
    this.#sessions = sessions;
    this.#sources = SOURCES[storage];
    const { log, lookups, misses, reads, activities } = this.#sources;
    const names = [...log, lookups, misses, reads, ...activities.map(({ total }) => total)];
    this.#query = `SHOW GLOBAL STATUS WHERE lower(Variable_name) IN ('${names.join("', '")}')`;
  }

  async walBytes(): Promise<number | null> {
    const reading = await this.#read();
    return numberIn(
      reading,
      this.#sources.log.find((name) => reading.values.has(name)),
    );
  }

  async bufferCounts(): Promise<BufferCounts> {
    const reading = await this.#read();
    const { lookups, countsMisses, misses, reads } = this.#sources;
    const [found, missed] = [numberIn(reading, lookups), countsMisses ? numberIn(reading, misses) : 0];
    return {
      bufferHits: found === null || missed === null ? null : found - missed,
      bufferReads: numberIn(reading, reads),
    };
  }

  async watch(): Promise<void> {
    if (Date.now() / 1000 - this.#last.time >= WATCH_SECONDS) await this.#read();
  }

  async events(from: number, to: number): Promise<TimedEvent[]> {
    if (this.#last.time < to) await this.#read();
    // What merely touches the period lies between the readings before or after it.
    return this.#events.filter(({ start, end }) => start < to && end > from);
  }

  async #read(): Promise<Reading> {
    const values = await valuesOf(await this.#sessions.sampler(), this.#query);
    const [last, reading] = [this.#last, { time: Date.now() / 1000, values }];
    for (const { kind, detail, total } of this.#sources.activities) {
      if ((numberIn(reading, total) ?? 0) <= (numberIn(last, total) ?? Infinity)) continue;
      const ongoing = this.#events.findLast((event) => event.detail === detail && event.end === last.time);
      if (ongoing) ongoing.end = reading.time;
      else this.#events.push({ kind, detail, start: last.time, end: reading.time });
    }
    this.#last = reading;
    return reading;
  }
}
