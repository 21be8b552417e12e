import type { Socket } from "node:net";
import mysql from "mysql2/promise";
import type { Endpoint } from "../../model/engine.js";

const CONNECT_MS = 60_000;

/**
 * The codec reads none of what the first two add to the protocol. No server may read the client's files,
 * and function names stay usable as names. FOUND_ROWS, a default, makes an update count as in Postgres.
 */
const FLAGS = [
  "-CLIENT_QUERY_ATTRIBUTES",
  "-SESSION_TRACK",
  "-LOCAL_FILES",
  "-IGNORE_SPACE",
  "PS_MULTI_RESULTS",
];

export function clientConfig(endpoint: Endpoint): mysql.ConnectionOptions {
  const { host, port, user, password, database, parameters } = endpoint;
  return {
    ...{ host, port, user, password, database },
    allowPublicKeyRetrieval: parameters?.allowPublicKeyRetrieval === "true",
    flags: FLAGS,
    charset: "UTF8MB4_BIN",
    connectAttributes: { program_name: "rqps" },
    connectTimeout: CONNECT_MS,
    // Its compiled row parsers cost more than the few rows that rqps reads with it.
    disableEval: true,
  };
}

/** Connects a socket that the caller holds, and so can destroy at any time, and logs in. */
export async function logIn(endpoint: Endpoint, socket: Socket): Promise<mysql.Connection> {
  if (endpoint.socket === undefined) socket.connect(endpoint.port, endpoint.host).setNoDelay(true);
  else socket.connect(endpoint.socket);
  const connection = await mysql.createConnection({ ...clientConfig(endpoint), stream: socket });
  // Whoever uses the connection learns of its loss from the socket or the query.
  connection.on("error", () => {});
  return connection;
}
