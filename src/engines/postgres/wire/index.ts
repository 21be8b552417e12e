import { Socket } from "node:net";
import type { Encoder, Wire } from "../../../model/wire.js";
import { logIn } from "../../login.js";
import { connectClient, OWN_SESSIONS, sessionIdOf } from "../client.js";
import {
  BindEncoder,
  boundEncoder,
  message,
  parseMessage,
  QueryEncoder,
  SYNC,
  untypedEncoder,
} from "./encoders.js";
import { PostgresLogin } from "./login.js";
import { PostgresScanner } from "./scanner.js";

const DEADLOCK = "40P01";
const SERIALIZATION_FAILURE = "40001";
const UNIQUE_VIOLATION = "23505";
const QUERY_CANCELED = "57014";
const LOCK_NOT_AVAILABLE = "55P03";
const IDLE_IN_TRANSACTION_TIMEOUT = "25P03";
const TRANSACTION_TIMEOUT = "25P04";

export const postgresWire: Wire = {
  async handshake(endpoint, socket, onSecure): Promise<number> {
    const client = await connectClient(endpoint, {
      stream: () => socket,
      client_encoding: endpoint.parameters?.client_encoding,
    });
    if (endpoint.tls) onSecure(client.connection.stream as Socket);
    return sessionIdOf(client);
  },

  quickHandshake: (endpoint, socket) => logIn(new PostgresLogin(endpoint), endpoint, socket),
  loginsAreAlike: true,

  newScanner: () => new PostgresScanner(),

  literal: (parts, input) => new QueryEncoder(parts, input),

  async prepare(parts, id, request, _scanner, isRead): Promise<Encoder> {
    await request(parseMessage(parts, id));
    return isRead ? untypedEncoder(parts, id, false) : new BindEncoder(parts, id);
  },

  untyped: untypedEncoder,

  bound: boundEncoder,

  sync: SYNC,

  goodbye: message("X"),

  retryCodes: [DEADLOCK, SERIALIZATION_FAILURE, UNIQUE_VIOLATION],
  conflictCodes: [DEADLOCK, SERIALIZATION_FAILURE],
  timeoutCodes: [QUERY_CANCELED, LOCK_NOT_AVAILABLE, IDLE_IN_TRANSACTION_TIMEOUT, TRANSACTION_TIMEOUT],

  async cancel(endpoint, sessionIds): Promise<void> {
    // A server that never answers must not keep rqps from ending.
    const client = await connectClient(endpoint, { stream: () => new Socket().unref() });
    try {
      // Behind a pooler the ids are made up, so sessions that have a name of their own go by that.
      if (endpoint.parameters?.application_name)
        await client.query(`SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE ${OWN_SESSIONS}`);
      else await client.query("SELECT pg_cancel_backend(pid) FROM unnest($1::int[]) AS pid", [sessionIds]);
    } finally {
      await client.end();
    }
  },
};
