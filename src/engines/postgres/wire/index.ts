import pg from "pg";
import type { Endpoint } from "../../../model/engine.js";
import type { Encoder, Wire } from "../../../model/wire.js";
import { clientConfig } from "../client.js";
import { BindEncoder, message, parseMessage, QueryEncoder } from "./encoders.js";
import { PostgresScanner } from "./scanner.js";

const DEADLOCK = "40P01";
const SERIALIZATION_FAILURE = "40001";
const UNIQUE_VIOLATION = "23505";

async function connect(endpoint: Endpoint, config: pg.ClientConfig): Promise<pg.Client> {
  const client = new pg.Client({ ...clientConfig(endpoint), ...config });
  // Whoever uses the connection learns of its loss from the socket or the query.
  client.on("error", () => {});
  await client.connect();
  return client;
}

export const postgresWire: Wire = {
  async handshake(endpoint, socket): Promise<number> {
    const client = await connect(endpoint, { stream: () => socket });
    return (client as unknown as { processID: number }).processID;
  },

  newScanner: () => new PostgresScanner(),

  literal: (parts) => new QueryEncoder(parts),

  async prepare(parts, id, request): Promise<Encoder> {
    await request(parseMessage(parts, id));
    return new BindEncoder(parts, id);
  },

  goodbye: message("X"),

  retryCodes: [DEADLOCK, SERIALIZATION_FAILURE, UNIQUE_VIOLATION],

  async cancel(endpoint, sessionIds): Promise<void> {
    const client = await connect(endpoint, {});
    try {
      await client.query("SELECT pg_cancel_backend(pid) FROM unnest($1::int[]) AS pid", [sessionIds]);
    } finally {
      await client.end();
    }
  },
};
