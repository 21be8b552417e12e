import type { BufferCounts } from "../../../model/engine.js";
import { eventually } from "../../shared/eventually.js";
import type { ServerLog } from "./log.js";
import type { Sampler } from "./sampler.js";
import type { Sessions } from "./sessions.js";

export const UNMEASURED: BufferCounts = { bufferHits: null, bufferReads: null };

const total = (what: "hit" | "read"): string =>
  `coalesce(sum(${["heap", "idx", "toast", "tidx"].map((part) => `coalesce(${part}_blks_${what}, 0)`).join(" + ")}), 0)`;
export const BUFFER_COUNTS = `SELECT ${total("hit")} AS hits, ${total("read")} AS reads FROM pg_statio_user_tables`;

/** An empty catalog that nothing else scans. */
const MARKER = "pg_catalog.pg_seclabel";
const MARKS = `SELECT pg_stat_get_numscans('${MARKER}'::regclass) AS value`;
const OTHER_SESSIONS = `SELECT count(*) AS value FROM pg_stat_get_activity(NULL)
  WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`;
const COLLECTOR_MS = 10_000;
const POLL_MS = 10;

export async function readBufferCounts(sampler: Sampler): Promise<BufferCounts> {
  const [row] = await sampler.rows<{ hits: string; reads: string }>("buffers", BUFFER_COUNTS);
  return row === undefined ? UNMEASURED : { bufferHits: Number(row.hits), bufferReads: Number(row.reads) };
}

/**
 * Before 15, a collector process serves snapshots that are up to 500 ms old. A snapshot's own timestamp
 * also moves when another database's file is written, so freshness is proved by a marker: a scan that
 * is reported after everything else, and must show.
 */
export class CollectedBuffers {
  private marks = 0;
  /** The last reading, if no session was there to add to it. */
  private settled: { counts: BufferCounts; connections: number } | null = null;

  constructor(
    private readonly sampler: Sampler,
    private readonly sessions: Sessions,
    /** Null if it does not record connections. */
    private readonly log: ServerLog | null,
  ) {}

  async read(): Promise<BufferCounts> {
    if (this.settled !== null && this.settled.connections === this.connections()) return this.settled.counts;
    const [alone, connections] = await this.sessions.briefly(async (client) => {
      const seen = this.connections();
      const others = await this.sampler.number("sessions", OTHER_SESSIONS);
      await client.query(`SELECT * FROM ${MARKER}`);
      return [others === 1, seen] as const;
    });
    const expected = this.marks + 1;
    const marked = async (): Promise<boolean> => {
      this.marks = (await this.sampler.number("marks", MARKS)) ?? 0;
      return this.marks >= expected;
    };
    if (!(await eventually(marked, COLLECTOR_MS, POLL_MS))) return UNMEASURED;
    const counts = await readBufferCounts(this.sampler);
    this.settled = alone && connections !== null ? { counts, connections } : null;
    return counts;
  }

  private connections(): number | null {
    this.log?.catchUp();
    return this.log?.connections ?? null;
  }
}
