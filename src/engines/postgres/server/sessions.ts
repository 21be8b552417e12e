import pg from "pg";
import type { Endpoint } from "../../../model/engine.js";
import { RunError } from "../../../model/errors.js";
import { clientConfig } from "../client.js";
import { eventually, signalProcess } from "./processes.js";

const EXIT_MS = 30_000;

/** The user's time limits are meant for the tests. Not every version has each. */
const LIFT_LIMITS = `SELECT pg_backend_pid() AS pid, count(set_config(name, '0', false)) FROM pg_settings
  WHERE name IN ('statement_timeout', 'lock_timeout', 'idle_session_timeout', 'transaction_timeout')`;

export interface Session {
  client: pg.Client;
  pid: number;
}

/** rqps's own connections to one server. */
export class Sessions {
  private readonly clients = new Set<pg.Client>();
  private abandoned = false;

  constructor(private readonly endpoint: Endpoint) {}

  async connect(): Promise<pg.Client> {
    if (this.abandoned) throw new RunError("The server has been stopped.");
    const client = new pg.Client(clientConfig(this.endpoint));
    // A lost connection also fails the query that is pending, or the next one.
    client.on("error", () => {}).on("end", () => this.clients.delete(client));
    this.clients.add(client);
    await client.connect();
    return client;
  }

  async open(): Promise<Session> {
    const client = await this.connect();
    const [row] = (await client.query<{ pid: number }>(LIFT_LIMITS)).rows;
    if (row === undefined) throw new RunError("The server did not name its backend.");
    return { client, pid: row.pid };
  }

  /** On a connection of its own, whose exit publishes its statistics on every version. */
  async briefly<T>(work: (client: pg.Client) => Promise<T>): Promise<T> {
    const { client, pid } = await this.open();
    try {
      const result = await work(client);
      await client.end();
      await this.awaitExit([pid]);
      return result;
    } finally {
      client.connection.stream.destroy();
    }
  }

  /** A backend leaves pg_stat_activity before it has done exiting, so this watches the processes. */
  async awaitExit(pids: number[]): Promise<void> {
    const gone = (): boolean => this.abandoned || !pids.some((pid) => signalProcess(pid, 0));
    if (!(await eventually(gone, EXIT_MS))) {
      throw new RunError(`A closed session is still on the server after ${EXIT_MS / 1000} s.`);
    }
  }

  /** Fails every pending call at once. */
  abandon(): void {
    this.abandoned = true;
    for (const client of this.clients) client.connection.stream.destroy();
  }
}
