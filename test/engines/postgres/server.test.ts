import { beforeAll, describe, expect, test } from "vitest";
import type { Server } from "../../../src/model/engine.js";
import { connectTo, startServer } from "../../support/server.js";

const ROWS = 20_000;

/** Fills one buffer again and again, as a fast generator does. */
function* rows() {
  const buffer = Buffer.alloc(64 * 1024);
  for (let first = 1; first <= ROWS; first += 1000) {
    const lines = Array.from({ length: 1000 }, (_, index) => `${first + index}\tv${first + index}\n`);
    yield buffer.subarray(0, buffer.write(lines.join("")));
  }
}

describe.each(["12", "18"])("Postgres %s", (version) => {
  let server: Server;
  beforeAll(async () => {
    server = await startServer(version, { autovacuum: "off" });
    await server.execute(["CREATE TABLE t (id int PRIMARY KEY, v varchar(20))"]);
    await server.load("t", ["id", "v"], rows());
    await server.settle(["t"]);
  });

  test("a settled table has all its rows, and every page is all-visible", async () => {
    expect(await server.countRows("t")).toBe(ROWS);
    const client = await connectTo(server);
    const [table] = (await client.query("SELECT * FROM pg_class WHERE relname = 't'")).rows;
    await client.end();
    expect(table.reltuples).toBe(ROWS);
    expect(table.relallvisible).toBe(table.relpages);
  });

  test("buffer counts hold exactly what sessions published before the call", async () => {
    const accesses = async () => {
      const { bufferHits, bufferReads } = await server.bufferCounts();
      return Number(bufferHits) + Number(bufferReads);
    };
    for (const scans of [1, 3, 2]) {
      const before = await accesses();
      const client = await connectTo(server);
      const { pid, relpages } = (
        await client.query("SELECT pg_backend_pid() AS pid, relpages FROM pg_class WHERE relname = 't'")
      ).rows[0];
      for (let scan = 0; scan < scans; scan++) await client.query("SELECT max(v) FROM t");
      await client.query(server.flushStatisticsSql ?? "");
      if (server.flushStatisticsSql === null) {
        await client.end();
        await server.awaitSessionsEnded([pid]);
      }
      // The planner reads the index's metapage once.
      expect((await accesses()) - before).toBe(scans * relpages + 1);
      await client.end();
      await server.awaitSessionsEnded([pid]);
    }
  });

  test("waits name working sessions only, never the sampler", async () => {
    const client = await connectTo(server);
    expect(await server.currentWaits()).toEqual([]);
    const sleeping = client.query("SELECT pg_sleep(60)").catch(() => {});
    await expect.poll(() => server.currentWaits(), { timeout: 20_000 }).toEqual(["Timeout:PgSleep"]);
    await server.execute([
      "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    ]);
    await sleeping;
    await client.end();
  });

  test("plans are those that the plan cache settles on, in the same shape on every version", async () => {
    const setup = ["PREPARE named (int) AS SELECT id FROM t WHERE id >= $1 ORDER BY id DESC LIMIT 5"];
    const plans = await server.explain([
      { label: "begin", setup: [], pieces: ["BEGIN"], parameters: [] },
      { label: "point", setup: [], pieces: ["SELECT v FROM t WHERE id = ", ""], parameters: [7] },
      { label: "point", setup: [], pieces: ["SELECT v FROM t WHERE id = ", ""], parameters: [8] },
      { label: "named", setup, pieces: ["EXECUTE named (3)"], parameters: [] },
      {
        label: "update",
        setup: [],
        pieces: ["UPDATE t SET v = ", " WHERE id = ", ""],
        parameters: ["'\\", 1],
      },
      { label: "purge", setup: [], pieces: ["DELETE FROM t"], parameters: [] },
    ]);
    expect(plans.map(({ statement, shape }) => [statement, shape])).toEqual([
      ["point", "Index Scan using t_pkey on t"],
      ["named", "Limit (Index Only Scan Backward using t_pkey on t)"],
      ["update", "Update on t (Index Scan using t_pkey on t)"],
      ["purge", "Delete on t (Seq Scan on t)"],
    ]);
    expect(plans[0]?.text).toContain("id = $1");
    expect(await server.countRows("t")).toBe(ROWS);
  });
});
