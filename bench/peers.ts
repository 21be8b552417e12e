import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { clientConfig } from "../dist/engines/postgres/client.js";
import type { Stage } from "./stage.js";
import type { Gate, Peer } from "./turns.js";

const PEER_NAME = "peer";
const POLL_MS = 50;

/** One statement, in the terms of both peers. */
export interface PeerStatement {
  /** With a `?` for each parameter. */
  sql: string;
  rows: number;
  /** Each parameter is a fresh uniform key, or the first key plus a number. */
  parameters: ("key" | number)[];
}

export function pgbenchScript({ sql, rows, parameters }: PeerStatement): string {
  const sets = parameters.map(
    (value, index) => `\\set p${index} ${value === "key" ? `random(1, ${rows})` : `:p0 + ${value}`}`,
  );
  let position = 0;
  return `${sets.join("\n")}\n${sql.replaceAll("?", () => `:p${position++}`)};\n`;
}

function environment({ server }: Stage): Peer["env"] {
  return { PGPASSWORD: server.endpoint.password, PGSSLMODE: "disable", PGAPPNAME: PEER_NAME };
}

/** With as many threads as rqps uses. */
export async function pgbench(stage: Stage, script: string, clients: number): Promise<Peer> {
  const { host, port, user, database } = stage.server.endpoint;
  const file = join(stage.folder, "pgbench.sql");
  await writeFile(file, script);
  const threads = stage.threads.forClients(clients).length;
  const options = `-n -M prepared -c ${clients} -j ${threads} -h ${host} -p ${port} -U ${user}`.split(" ");
  return {
    program: join(stage.install.binDir, "pgbench"),
    args: (seconds) => [...options, "-T", String(seconds), "-f", file, database],
    env: environment(stage),
    count: /actually processed: (\d+)/,
  };
}

export function sysbenchScript({ sql, rows, parameters }: PeerStatement): string {
  const draws = parameters.map((value, index) =>
    value === "key"
      ? `key = sysbench.rand.uniform(1, ${rows}) p[${index + 1}]:set(key)`
      : `p[${index + 1}]:set(key + ${value})`,
  );
  return `
function thread_init()
  connection = sysbench.sql.driver():connect()
  statement = connection:prepare("${sql}")
  p = {}
  for i = 1, ${parameters.length} do p[i] = statement:bind_create(sysbench.sql.type.INT) end
  statement:bind_param(unpack(p))
end
function event()
  local key
  ${draws.join("\n  ")}
  statement:execute()
end
`;
}

export async function sysbench(stage: Stage, statement: PeerStatement, clients: number): Promise<Peer> {
  const { host, port, user, database } = stage.server.endpoint;
  const file = join(stage.folder, "sysbench.lua");
  await writeFile(file, sysbenchScript(statement));
  const login = Object.entries({ host, port, user, db: database }).map(
    ([key, value]) => `--pgsql-${key}=${value}`,
  );
  return {
    program: "sysbench",
    args: (seconds) => [
      file,
      "--db-driver=pgsql",
      ...login,
      `--threads=${clients}`,
      `--time=${seconds}`,
      "run",
    ],
    env: environment(stage),
    count: /queries: +(\d+)/,
  };
}

/** A lock on the table that the peers read. */
export async function lockTable({ server }: Stage, table: string): Promise<Gate> {
  const client = new pg.Client(clientConfig(server.endpoint));
  await client.connect();
  const connected = async (): Promise<number> => {
    await client.query("SELECT pg_stat_clear_snapshot()");
    const { rows } = await client.query("SELECT count(*) FROM pg_stat_activity WHERE application_name = $1", [
      PEER_NAME,
    ]);
    return Number(rows[0].count);
  };
  await client.query(`BEGIN; LOCK TABLE ${table}`);
  return {
    async reached(sessions): Promise<void> {
      do await sleep(POLL_MS);
      while ((await connected()) < sessions);
      await sleep(POLL_MS);
    },
    open: () => client.end(),
  };
}
