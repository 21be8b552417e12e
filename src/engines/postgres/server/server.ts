import type { Sizes } from "../../../model/counters.js";
import { directoryBytes } from "../../../model/disk.js";
import type {
  Backends,
  BufferCounts,
  ClusterRequest,
  Endpoint,
  ExampleStatement,
  Server,
} from "../../../model/engine.js";
import type { Plan, TimedEvent } from "../../../model/sample.js";
import { majorVersion } from "../programs.js";
import { CollectedBuffers, readBufferCounts, UNMEASURED } from "./buffers.js";
import { eventsBetween } from "./events.js";
import { explainAll } from "./explain.js";
import type { Postmaster } from "./postmaster.js";
import { Sampler } from "./sampler.js";
import { Sessions } from "./sessions.js";

const SHARED_STATISTICS_SINCE = 15;
const MOST_VACUUMS = 16;

/** Vacuum cannot mark a page all-visible until its commits are on disk. A commit waits only if it wrote WAL. */
const FLUSH_COMMITS = `BEGIN; SET LOCAL synchronous_commit = local;
  SELECT pg_logical_emit_message(true, 'rqps', ''::text); COMMIT`;
/** A session that is sending or reading a statement shows as active while it waits for its client. */
export const WAITS = `SELECT coalesce(wait_event_type || ':' || wait_event, 'CPU') AS wait FROM pg_stat_get_activity(NULL)
  WHERE backend_type = 'client backend' AND state = 'active' AND pid <> pg_backend_pid()
  AND wait_event IS DISTINCT FROM 'ClientRead'`;

export class PostgresServer implements Server {
  readonly endpoint: Endpoint;
  readonly pid: number;
  readonly flushStatisticsSql: string | null;
  private readonly collected: CollectedBuffers | null;

  private constructor(
    private readonly postmaster: Postmaster,
    private readonly sessions: Sessions,
    private readonly sampler: Sampler,
    private readonly request: ClusterRequest,
    private readonly settings: Record<string, string>,
  ) {
    this.endpoint = postmaster.endpoint;
    this.pid = postmaster.pid;
    const shared = majorVersion(request) >= SHARED_STATISTICS_SINCE;
    this.flushStatisticsSql = shared ? "select pg_stat_force_next_flush()" : null;
    const connectionLog = settings.log_connections === "on" ? postmaster.log : null;
    this.collected = shared ? null : new CollectedBuffers(sampler, sessions, connectionLog);
  }

  static async open(
    postmaster: Postmaster,
    request: ClusterRequest,
    settings: Record<string, string>,
  ): Promise<Server> {
    const sessions = new Sessions(postmaster.endpoint);
    try {
      return new PostgresServer(postmaster, sessions, new Sampler(await sessions.open()), request, settings);
    } catch (error) {
      await postmaster.stop();
      throw error;
    }
  }

  async backends(sessionIds: number[]): Promise<Backends> {
    return { ids: sessionIds, threadsOf: null };
  }

  housekeepingPids(): number[] {
    return [this.sampler.pid];
  }

  execute(statements: string[]): Promise<void> {
    return this.sessions.execute(statements);
  }

  countRows(table: string): Promise<number> {
    return this.sessions.countRows(table);
  }

  load(table: string, columns: string[], rows: Iterable<Uint8Array>): Promise<void> {
    return this.sessions.load(table, columns, rows);
  }

  async settle(tables: string[]): Promise<void> {
    await this.execute([FLUSH_COMMITS]);
    const spare = Number(this.settings.max_connections) - this.request.needs.connections - 1;
    const lanes = Math.min(tables.length, spare, MOST_VACUUMS);
    const vacuums = tables.map((table) => `VACUUM (ANALYZE, INDEX_CLEANUP ON) ${table}`);
    await Promise.all(
      Array.from({ length: lanes }, (_, lane) =>
        this.execute(vacuums.filter((_, index) => index % lanes === lane)),
      ),
    );
    await this.execute(["CHECKPOINT"]);
  }

  awaitSessionsEnded(sessionIds: number[]): Promise<void> {
    return this.sessions.awaitExit(sessionIds);
  }

  walBytes(): Promise<number | null> {
    return this.sampler.number("wal", "SELECT pg_current_wal_insert_lsn() - '0/0' AS value");
  }

  async bufferCounts(): Promise<BufferCounts> {
    if (this.settings.track_counts !== "on") return UNMEASURED;
    return this.collected?.read() ?? readBufferCounts(this.sampler);
  }

  async sizes(): Promise<Sizes> {
    return {
      databaseBytes: await this.sampler.number(
        "size",
        "SELECT pg_database_size(current_database()) AS value",
      ),
      dataDirBytes: await directoryBytes(this.postmaster.dataDir),
    };
  }

  async currentWaits(): Promise<string[]> {
    return (await this.sampler.rows<{ wait: string }>("waits", WAITS)).map(({ wait }) => wait);
  }

  events(from: number, to: number): Promise<TimedEvent[]> {
    return eventsBetween(this.sampler, this.postmaster.log, from, to);
  }

  explain(statements: ExampleStatement[]): Promise<Plan[]> {
    return explainAll(this.sessions, statements);
  }

  crashLog(): string | null {
    return this.postmaster.crashLog();
  }

  stop(): Promise<void> {
    this.sessions.abandon();
    return this.postmaster.stop();
  }
}
