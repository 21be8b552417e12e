import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import type pg from "pg";
import { beforeAll, describe, expect, it } from "vitest";
import { postgresRestorer } from "../../src/engines/postgres/restore/index.js";
import { PieceReader } from "../../src/engines/postgres/restore/pieces.js";
import type { Server } from "../../src/model/engine.js";
import { InputError } from "../../src/model/errors.js";
import type { InputFile } from "../../src/model/experiment.js";
import { recordSql } from "../../src/model/input-file.js";
import { connectTo, scratchFolder, startServer } from "../support/server.js";
import { fileWith, installOf, tool } from "./support.js";

const SCHEMA = String.raw`
  CREATE ROLE "the owner"; CREATE ROLE reader;
  CREATE SCHEMA shop AUTHORIZATION "the owner";
  CREATE TABLE shop.items (id serial PRIMARY KEY, note text);
  CREATE TABLE shop.nothing (id int);
  INSERT INTO shop.items (note) VALUES (E'é;\t''\n\\.\n\\shell'), (NULL), ('\.');
  INSERT INTO shop.items (note) SELECT md5(n::text) FROM generate_series(1, 8000) n;
  CREATE FUNCTION shop.atomic() RETURNS int BEGIN ATOMIC SELECT 1; SELECT CASE WHEN true THEN 2 END; END;
  CREATE FUNCTION shop.quoted() RETURNS text LANGUAGE plpgsql AS $f$ BEGIN RETURN $$é;
\b$$; END $f$;
  CREATE POLICY mine ON shop.items TO reader USING (true);
  ALTER TABLE shop.items OWNER TO "the owner"; GRANT SELECT ON shop.items TO reader;`;
const CONTENTS = `SELECT count(*), md5(string_agg(i::text, '' ORDER BY id)), shop.atomic(), shop.quoted(),
  (SELECT last_value FROM shop.items_id_seq), (SELECT count(*) AS policies FROM pg_policies) FROM shop.items i`;

let origin: Server;
let older: Server;
let client: pg.Client;
let expected: unknown;

beforeAll(async () => {
  [origin, older] = await Promise.all([startServer("18"), startServer("16")]);
  await origin.execute([SCHEMA]);
  expected = (await (await connectTo(origin)).query(CONTENTS)).rows;
  client = await connectTo(older);
});

async function stage(file: InputFile) {
  const staged = join(scratchFolder(), "staged.sql");
  const installs = [await installOf("16"), await installOf("18")];
  await postgresRestorer.stage(file, installs, staged, new AbortController().signal);
  return staged;
}

async function restore(path: string) {
  await postgresRestorer.restore(older.endpoint, await stage(recordSql(path, "set-up file")), path);
}

async function dump(flags: string) {
  const path = join(scratchFolder(), "dump");
  const { exitCode, stderr } = await tool("pg_dump", origin, [...flags.split(" "), "-f", path]);
  expect(exitCode, stderr).toBe(0);
  return path;
}

describe("a dump of Postgres 18 is restored into 16, which lacks its roles", () => {
  const same = (bytes: Buffer) => bytes;
  it.each<[string, string, ((bytes: Buffer) => Buffer)?]>([
    ["plain", "-Fp"],
    ["custom", "-Fc"],
    ["directory", "-Fd"],
    ["tar", "-Ft"],
    ["gzipped", "-Z1"],
    ["with its database, cleaning and statistics", "--create --clean --statistics"],
    ["with cleaning alone, as INSERTs", "--clean --rows-per-insert=3000 --use-set-session-authorization"],
    ["in LATIN1", "--encoding=LATIN1", same],
    [
      "saved by PowerShell",
      "-Fp",
      (bytes) => Buffer.from(`\ufeff${bytes}`.replaceAll("\n", "\r\n"), "utf16le"),
    ],
  ])("%s", async (_, flags, change) => {
    await client.query("DROP SCHEMA IF EXISTS shop CASCADE; DROP ROLE IF EXISTS reader");
    const path = await dump(flags);
    await restore(change ? fileWith(change(readFileSync(path))) : path);
    expect((await client.query(CONTENTS)).rows).toEqual(expected);
  });
});

describe("set-up SQL", () => {
  it("gives the same random data every time, and commits what it left open", async () => {
    for (const table of ["a", "b"])
      await restore(fileWith(`\\timing on\nBEGIN; CREATE TABLE ${table} AS SELECT random()`));
    expect((await client.query("TABLE a UNION TABLE b")).rows).toHaveLength(1);
  });

  it("fails with the line of the statement that the server refuses", async () => {
    await expect(restore(fileWith("SELECT\n1;\n\nSET nonsense = 1;"))).rejects.toThrow(
      "work.sql:4: unrecognized",
    );
    const copy = "CREATE TABLE c (n int);\nCOPY c FROM stdin;\nx\n\\.\n";
    await expect(restore(fileWith(copy))).rejects.toThrow("work.sql:2: invalid input syntax");
  });

  it.each<[string, () => Promise<Buffer | string> | Buffer | string]>([
    ["work.sql:2: \\! is a command of psql", () => "SELECT 1;\n\\! ls"],
    ["work.sql:1: \\gexec is a command of psql", () => "SELECT 1 \\gexec"],
    ["work.sql:1: The rows of a COPY do not end", () => "COPY t FROM stdin;\n1\n"],
    ["work.sql:2: A quote or comment", () => "\nSELECT 'a;\n"],
    ["several databases", () => "-- PostgreSQL database cluster dump\n\\connect a\n\\connect b\n"],
    ["cannot be read", () => gzipSync("SELECT 1;".repeat(99)).subarray(0, 20)],
    ["No pg_restore", () => "PGDMP and nothing more"],
    ["cut short", async () => readFileSync(await dump("-Fc")).subarray(0, -5000)],
  ])("is refused before any server runs it: %s", async (message, content) => {
    const staging = stage(recordSql(fileWith(await content()), "set-up file"));
    await expect(staging).rejects.toThrow(message);
    await expect(staging).rejects.toBeInstanceOf(InputError);
  });

  it("is recorded whole if it is small, and must not change if it is large", async () => {
    const [small, large] = [1, 40_000].map((count) =>
      recordSql(fileWith("SELECT 1;\n".repeat(count)), "set-up file"),
    );
    for (const { path } of [small, large]) writeFileSync(path, "SELECT 2;");
    expect(readFileSync(await stage(small), "utf8")).toBe("SELECT 1;\n");
    await expect(stage(large)).rejects.toThrow("has changed since the run began");
  });

  it("is cut into the same pieces however it arrives", async () => {
    const text =
      "/* a\n; */ SELECT ';\n', $x$\n;$x$;\r\nCOPY t FROM stdin;\n1\t\\\\.\n\n\\.\n\\echo ;\nSELECT (1;\n2)";
    const piecesOf = async (chunks: string[]) => {
      const reader = new PieceReader(
        (async function* () {
          yield* chunks;
        })(),
      );
      const pieces = [];
      for (let piece = await reader.next(); piece; piece = await reader.next()) {
        let rows = "";
        if (piece.kind === "copy") for await (const chunk of piece.rows) rows += chunk;
        pieces.push([piece.line, piece.text, rows]);
      }
      return pieces;
    };
    await fc.assert(
      fc.asyncProperty(fc.uniqueArray(fc.nat(text.length), { maxLength: 40 }), async (cuts) => {
        const ends = [0, ...cuts.sort((a, b) => a - b)];
        expect(await piecesOf(ends.map((start, index) => text.slice(start, ends[index + 1])))).toEqual([
          [2, "SELECT ';\n', $x$\n;$x$;", ""],
          [5, "COPY t FROM stdin;", "1\t\\\\.\n\n"],
          [9, "\\echo ;", ""],
          [10, "SELECT (1;\n2)", ""],
        ]);
      }),
      { seed: 1 },
    );
  });
});
