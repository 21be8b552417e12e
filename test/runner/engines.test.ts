import { readdirSync, readFileSync } from "node:fs";
import { Socket } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { ThreadPool } from "../../src/driver/threads.js";
import { logIn } from "../../src/engines/mysql/client.js";
import { unequalEngineWarnings } from "../../src/engines/traits.js";
import type { VariantInfo } from "../../src/model/run.js";
import { listIds, SYSTEM_ROOTS } from "../../src/probes/kernel-files.js";
import { allowedCpus } from "../../src/probes/machine.js";
import { Pinning } from "../../src/runner/host/cpu-pinning.js";
import { runSuite } from "../suites/support.js";
import { stepOf, stream } from "../support/load.js";
import { startServer } from "../support/server.js";

const BRIEFLY = "--tests point-query,update-index --rows 1000 --rounds 1 --duration 50ms";
const canPin = allowedCpus().length > 1;

test("a run across engines pins both, counts on both, and says what is unequal", async () => {
  const { samples, report } = await runSuite(`pg@18 mysql@8.4+innodb_flush_log_at_trx_commit=2 ${BRIEFLY}`);
  expect(samples.map(({ pinnedCpu }) => pinnedCpu !== null)).toEqual(Array(4).fill(canPin));
  for (const { test: name, counters, plans } of samples) {
    expect(plans).toHaveLength(1);
    expect(counters?.server?.cpuUs).toBeGreaterThan(0);
    expect(counters?.database?.bufferHits).toBeGreaterThan(0);
    if (name.startsWith("update")) expect(counters?.database?.walBytes).toBeGreaterThan(0);
  }
  expect(report.warnings.find(({ code }) => code === "unequal-engines")?.message).toMatch(
    /work\. Durability differs: .*\(pg@18\); .*not flushed.*\(mysql@8\.4.*Isolation: read committed \(pg@18\); repeatable read/,
  );
  expect(JSON.stringify(report)).not.toContain("plan of");
});

test("if one variant cannot be pinned, none is", async () => {
  const { samples } = await runSuite(`pg@18 mariadb@10+thread_handling=pool-of-threads ${BRIEFLY}`);
  expect(samples.map(({ pinnedCpu }) => pinnedCpu)).toEqual(Array(4).fill(null));
});

test.runIf(canPin)(
  "if one variant's commits wait for the disk, reads are pinned and writes are not",
  async () => {
    const { samples } = await runSuite(`pg@18 pg@18+synchronous_commit=on ${BRIEFLY}`);
    const pinned = samples.filter(({ pinnedCpu }) => pinnedCpu !== null).map(({ test }) => test);
    expect([samples.length, pinned]).toEqual([4, Array(2).fill("point-query_range=100")]);
  },
);

test.runIf(canPin)("only a session's own thread is pinned, and only until it is released", async () => {
  const [server, threads] = [await startServer("mariadb@10"), new ThreadPool()];
  onTestFinished(() => threads.close());
  const confined = () =>
    readdirSync(`/proc/${server.pid}/task`)
      .filter((id) => /Cpus_allowed_list:\s*\d+\n/.test(readFileSync(`/proc/${id}/status`, "utf8")))
      .map(Number);
  const pinning = await Pinning.of(threads.dedicated());
  const backends = await server.backends([(await logIn(server.endpoint, new Socket())).threadId]);
  await pinning.pin(backends);
  expect(confined()).toEqual(backends.ids);
  await pinning.release(backends);
  expect(confined()).toEqual([]);
  expect(await server.backends([2 ** 31])).toBeNull();
});

test.runIf(canPin)(
  "rqps's other threads leave the pinned CPU while it measures, and get it back",
  async () => {
    const threads = new ThreadPool();
    onTestFinished(() => threads.close());
    const pinning = await Pinning.of(threads.dedicated());
    const client = await pinning.thread.call("threadId", 0);
    const POLICY_FIELD = 41;
    const state = () => ({
      onCpu: listIds("/proc/self/task").filter((id) =>
        allowedCpus(SYSTEM_ROOTS, `self/task/${id}`).includes(pinning.cpu),
      ),
      policy: readFileSync(`/proc/self/task/${client}/stat`, "utf8").split(") ")[1].split(" ")[
        POLICY_FIELD - 3
      ],
    });
    const before = state();
    const during = [];
    for (const connections of [1, 2]) {
      const step = stepOf([Array(connections).fill(stream([]))], 1);
      const failing = pinning.reserved(step, async () => {
        during.push(state());
        throw new Error("stopped");
      });
      await expect(failing).rejects.toThrow("stopped");
      expect(state()).toEqual(before);
    }
    expect(before.onCpu).toContain(process.pid);
    expect(during).toEqual([
      { onCpu: [client], policy: "3" },
      { onCpu: [client], policy: "0" },
    ]);
  },
);

test("versions and settings of one engine are not called unequal, but its storage engines are", () => {
  const variant = (name: string, effectiveSettings: object) =>
    ({ name, engine: "mariadb", effectiveSettings }) as VariantInfo;
  const innodb = variant("a", { innodb_flush_log_at_trx_commit: "1" });
  const rocksdb = variant("c", { default_storage_engine: "ROCKSDB", rocksdb_flush_log_at_trx_commit: "1" });
  expect(unequalEngineWarnings([innodb, variant("b", { innodb_flush_log_at_trx_commit: "0" })])).toEqual([]);
  expect(unequalEngineWarnings([innodb, rocksdb])[0].message).toMatch(
    /Durability is alike: .*survives a power cut.*LSM trees.*\(c\)/,
  );
});
