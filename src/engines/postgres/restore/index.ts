// Restores set-up SQL and dumps without psql, which not every install has, and which would run shell commands.
import { createReadStream, createWriteStream } from "node:fs";
import { basename } from "node:path";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import type { Endpoint, Restorer } from "../../../model/engine.js";
import { codeOf, InputError, messageOf } from "../../../model/errors.js";
import { headOf } from "../../../model/input-file.js";
import { Sessions } from "../server/sessions.js";
import { type Piece, PieceReader } from "./pieces.js";
import { sqlOf } from "./source.js";

const DUMP_HEADER = /^-- PostgreSQL database (cluster )?dump/m;
/** psql's commands that change no data. */
const HARMLESS =
  /^\\((un)?restrict|q?echo|timing|pset|x|encoding|set\s+(ON_ERROR_STOP|QUIET|ECHO|VERBOSITY))\b/;
const CONNECT = /^\\c(onnect)?\s/;
/** The staged text is UTF-8, whatever it says. */
const ENCODING = /^SET client_encoding\b/i;
/** What a dump says about its old home: owners, rights, its database, its tablespaces and its statistics. */
const ELSEWHERE = new RegExp(
  [
    "^ALTER .* OWNER TO .*;$",
    "^(GRANT|REVOKE|ALTER DEFAULT PRIVILEGES|(RE)?SET SESSION AUTHORIZATION|SET default_tablespace)\\b",
    "^(CREATE|DROP|ALTER|COMMENT ON) (DATABASE|SUBSCRIPTION)\\b",
    String.raw`^SELECT \* FROM pg_catalog\.pg_restore_(relation|attribute)_stats\(`,
  ].join("|"),
);
/** A dump may set what an older server lacks, clean up what is not there, and create the schema that is. */
const MAY_FAIL = /^(SET |DROP |ALTER TABLE .* DROP |CREATE SCHEMA public;)/;
const MISSING_ROLE = /^role "(.*)" does not exist$/s;
/** With a fixed seed, random() gives every variant the same data. */
const SESSION = "SET synchronous_commit = off; SELECT setseed(0.5)";

async function eachPiece(
  path: string,
  source: string,
  use: (piece: Piece, isDump: boolean) => Promise<void>,
): Promise<void> {
  const isDump = DUMP_HEADER.test(headOf(path).toString());
  const reader = new PieceReader(createReadStream(path, "utf8"));
  let piece: Piece | null = null;
  try {
    for (piece = await reader.next(); piece; piece = await reader.next()) {
      await use(piece, isDump);
      piece = null;
    }
  } catch (error) {
    if (error instanceof Error) error.message = `${source}:${piece?.line ?? reader.line}: ${error.message}`;
    throw error instanceof InputError ? new InputError(error.message) : error;
  } finally {
    await reader.close();
  }
}

/** Finds what cannot be restored, without a server. */
async function check(path: string, source: string): Promise<void> {
  const databases = new Set<string>();
  await eachPiece(path, source, async (piece, isDump) => {
    const { kind, text } = piece;
    if (text.includes("\0"))
      throw new InputError("This is neither SQL text nor a dump. Check that it is the right file.");
    if (piece.kind === "copy") for await (const _ of piece.rows);
    if (kind !== "backslash" || HARMLESS.test(text)) return;
    if (!isDump || !CONNECT.test(text)) {
      throw new InputError(
        `${text.split(/\s/, 1)[0]?.slice(0, 40)} is a command of psql, and a set-up file holds only SQL and the rows of COPY. Remove it; for several files, repeat --setup.`,
      );
    }
    if (databases.add(text).size > 1)
      throw new InputError("This dump holds several databases. Dump one, with pg_dump.");
  });
}

/** Creates the roles that it names, since a new cluster has none of them. */
async function execute(client: pg.Client, sql: string): Promise<void> {
  try {
    await client.query(sql);
  } catch (error) {
    const role = MISSING_ROLE.exec(messageOf(error))?.[1];
    if (role === undefined) throw error;
    await client.query(`CREATE ROLE ${pg.escapeIdentifier(role)}`).catch(() => Promise.reject(error));
    await execute(client, sql);
  }
}

async function send(client: pg.Client, piece: Piece, isDump: boolean): Promise<void> {
  const { text } = piece;
  if (piece.kind === "copy") await pipeline(piece.rows, client.query(copyFrom(text)));
  if (piece.kind !== "sql" || ENCODING.test(text) || (isDump && ELSEWHERE.test(text))) return;
  await execute(client, text).catch((error) => {
    if (!(isDump && MAY_FAIL.test(text) && error instanceof pg.DatabaseError)) throw error;
  });
}

async function restore(endpoint: Endpoint, path: string, source: string): Promise<void> {
  await new Sessions(endpoint).briefly(async (client) => {
    await client.query(SESSION);
    await eachPiece(path, basename(source), (piece, isDump) => send(client, piece, isDump));
    // As psql would not: closing the connection would quietly undo an open transaction.
    await client.query("COMMIT");
  });
}

export const postgresRestorer: Restorer = {
  async stage(file, installs, path, signal): Promise<void> {
    const sql = sqlOf(file, installs);
    try {
      await pipeline(sql, createWriteStream(path, { mode: 0o600 }), { signal });
    } catch (error) {
      if (!(error instanceof InputError) && !codeOf(error)?.startsWith("Z_")) throw error;
      throw new InputError(`The set-up file ${file.path} cannot be read. ${messageOf(error)}`);
    }
    await check(path, file.path);
  },
  restore,
};
