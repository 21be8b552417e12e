import { appendFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ServerLog } from "../../../src/engines/postgres/server/log.js";
import { scratchFolder, startServer } from "../../support/server.js";

const PATIENT = { timeout: 60_000, interval: 200 };
const now = () => Date.now() / 1000;

test.each(["12", "18"])(
  "Postgres %s reports checkpoints and autovacuums, unfinished ones too",
  async (version) => {
    const server = await startServer(version, { autovacuum_naptime: "1s" });
    const from = now();
    const crawl = "autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1";
    await server.execute([
      "CREATE TABLE quick AS SELECT generate_series(1, 1000) AS id",
      "DELETE FROM quick",
      "CHECKPOINT",
    ]);
    const seen = async () =>
      (await server.events(from, now())).map(({ kind, detail }) => `${kind} ${detail}`);
    await expect.poll(seen, PATIENT).toEqual(expect.arrayContaining(["vacuum quick", "analyze quick"]));
    await server.execute([
      `BEGIN; CREATE TABLE slow WITH (${crawl}) AS SELECT generate_series(1, 200000) AS id; DELETE FROM slow; COMMIT`,
    ]);
    await expect.poll(seen, PATIENT).toContain("vacuum slow");

    const to = now();
    const events = await server.events(from, to);
    expect(events.filter(({ kind }) => kind === "checkpoint")).toMatchObject([
      { detail: expect.stringContaining("force") },
    ]);
    expect(events.filter(({ detail }) => detail.startsWith("pg_"))).toEqual([]);
    expect(events.filter(({ start, end }) => start < from - 0.1 || end < start)).toEqual([]);
    expect(await server.events(to, to)).toMatchObject([{ kind: "vacuum", detail: "slow" }]);
    expect(await server.events(0, from - 1)).toEqual([]);
  },
);

test("the log reads the same however its writes are split", () => {
  const text = Buffer.from(
    [
      "100.000 [7] LOG:  checkpoint starting: wal",
      '101.500 [8] LOG:  00000: automatic aggressive vacuum to prevent wraparound of table "postgres.public.té": index scans: 1',
      "\tsystem usage: CPU: user: 0.00 s, system: 0.00 s, elapsed: 1.25 s",
      '102.000 [8] LOG:  automatic analyze of table "postgres.pg_catalog.pg_class" system usage: elapsed: 0.50 s',
      '102.500 [9] ERROR:  invalid input: "was terminated by signal"',
      "103.000 [7] LOG:  checkpoint complete: wrote 3 buffers",
      "104.000 [7] LOG:  checkpoint starting: time\n",
    ].join("\n"),
  );
  const folder = scratchFolder();
  let files = 0;
  const property = fc.property(fc.array(fc.nat(text.length)), (cuts) => {
    const log = new ServerLog(join(folder, String(files++)));
    let written = 0;
    for (const cut of [...cuts, text.length].sort((a, b) => a - b)) {
      appendFileSync(log.path, text.subarray(written, cut));
      written = cut;
      log.catchUp();
    }
    expect(log.finished).toEqual([
      { kind: "vacuum", detail: "té", start: 100.25, end: 101.5 },
      { kind: "checkpoint", detail: "wal", start: 100, end: 103 },
    ]);
    expect(log.checkpoint).toEqual({ kind: "checkpoint", detail: "time", start: 104 });
    expect(log.crashed).toBe(false);
  });
  fc.assert(property, { seed: 1 });
});
