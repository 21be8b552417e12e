import { existsSync } from "node:fs";
import type mysql from "mysql2/promise";
import { rowsOf } from "../sql/sessions.js";
import type { Mysqld } from "./mysqld.js";

const THREADS = {
  mariadb: "SELECT id AS session, tid AS thread FROM information_schema.processlist",
  mysql: "SELECT processlist_id AS session, thread_os_id AS thread FROM performance_schema.threads",
};

/**
 * The kernel's ids of the threads that serve these sessions, each checked to be one of the server's.
 * Null under a thread pool, and for MySQL without its performance schema.
 */
export async function threadsOf(
  sampler: mysql.Connection,
  server: Mysqld,
  settings: Record<string, string>,
  sessionIds: number[],
): Promise<number[] | null> {
  if (settings.thread_handling !== "one-thread-per-connection") return null;
  const rows = await rowsOf(sampler, server.endpoint.engine === "mariadb" ? THREADS.mariadb : THREADS.mysql);
  const bySession = new Map(rows.map(({ session, thread }) => [Number(session), Number(thread)]));
  const threads = sessionIds.map((id) => bySession.get(id) ?? 0);
  return threads.every((id) => id !== server.pid && existsSync(`/proc/${server.pid}/task/${id}`))
    ? threads
    : null;
}
