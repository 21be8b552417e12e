import type pg from "pg";
import type { Endpoint } from "../../model/engine.js";

const CONNECT_MS = 60_000;

/** `pg` reads a PG* environment variable for whatever is left out or empty, so nothing is. */
export function clientConfig({ host, port, user, password, database }: Endpoint): pg.ClientConfig {
  const untyped = { replication: "false", sslnegotiation: "postgres" } as const;
  return {
    ...{ host, port, user, password, database, ...untyped },
    ssl: false,
    options: "-c application_name=rqps",
    application_name: "rqps",
    client_encoding: "UTF8",
    connectionTimeoutMillis: CONNECT_MS,
  };
}
