import type { TimedEvent } from "../../../model/sample.js";
import { isUserSchema, type ServerLog } from "./log.js";
import type { Sampler } from "./sampler.js";

const WORKERS = `SELECT query, extract(epoch FROM query_start)::float8 AS start FROM pg_stat_get_activity(NULL)
  WHERE backend_type = 'autovacuum worker' AND state = 'active'`;
const TASK = /^autovacuum: (VACUUM)? ?(ANALYZE)? ([^.]*)\.(\S*)/;

/** What a worker has not logged yet: one task can be a vacuum and then an analyze. */
function unfinishedPart(query: string, since: number, finished: TimedEvent[]): Omit<TimedEvent, "end">[] {
  const [, vacuum, analyze, schema, detail = ""] = TASK.exec(query) ?? [];
  if (schema === undefined || !isUserSchema(schema)) return [];
  const logged = (kind: TimedEvent["kind"]): TimedEvent | undefined =>
    finished.findLast((event) => event.kind === kind && event.detail === detail && event.end >= since);
  const vacuumed = logged("vacuum");
  if (vacuum && !vacuumed) return [{ kind: "vacuum", start: since, detail }];
  return analyze && !logged("analyze") ? [{ kind: "analyze", start: vacuumed?.end ?? since, detail }] : [];
}

export async function eventsBetween(
  sampler: Sampler,
  log: ServerLog,
  from: number,
  to: number,
): Promise<TimedEvent[]> {
  // In this order, work that ends in between is seen twice rather than never.
  const workers = await sampler.rows<{ query: string; start: number }>("workers", WORKERS);
  log.catchUp();
  const unfinished = [
    ...workers.flatMap(({ query, start }) => unfinishedPart(query, start, log.finished)),
    ...(log.checkpoint ? [log.checkpoint] : []),
  ].map((event) => ({ ...event, end: Math.max(event.start, Date.now() / 1000) }));
  return [...log.finished, ...unfinished]
    .filter(({ start, end }) => start <= to && end >= from)
    .sort((a, b) => a.start - b.start);
}
