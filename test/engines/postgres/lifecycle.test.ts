import { existsSync, readdirSync, readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { childrenOf, sharedFilesOf } from "../../../src/engines/postgres/server/processes.js";
import type { Cluster, Server } from "../../../src/model/engine.js";
import { connectTo, isRunning, prepareCluster, scratchFolder } from "../../support/server.js";

const PATIENT = { timeout: 30_000 };

describe.each(["12", "18"])("Postgres %s", (version) => {
  const directory = scratchFolder();
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await prepareCluster(version, {}, { directory });
  });

  /** Notes what a server holds, and returns a check that all of it is gone. */
  async function watch(server: Server) {
    const pids = [server.pid, ...(await childrenOf(server.pid))];
    const files = await sharedFilesOf([server.pid]);
    const segments = () =>
      readFileSync("/proc/sysvipc/shm", "utf8")
        .split("\n")
        .filter((line) => Number(line.trim().split(/\s+/)[4]) === server.pid);
    expect(segments()).toHaveLength(1);
    const expectGone = async () => {
      await expect.poll(() => pids.filter(isRunning), PATIENT).toEqual([]);
      expect(files.filter(existsSync)).toEqual([]);
      expect(segments()).toEqual([]);
      expect(readdirSync(directory)).toEqual(["template"]);
    };
    return { pids, expectGone };
  }

  test("a server has no Unix socket", async () => {
    const server = await cluster.start();
    const { rows } = await (await connectTo(server)).query(
      "SELECT current_setting('listen_addresses') AS tcp, current_setting('unix_socket_directories') AS unix",
    );
    expect(rows).toEqual([{ tcp: "127.0.0.1", unix: "" }]);
    await server.stop();
  });

  test("stopping a frozen server fails pending calls and leaves nothing behind", async () => {
    const server = await cluster.start();
    const { pids, expectGone } = await watch(server);
    for (const pid of pids) process.kill(pid, "SIGSTOP");
    const pending = Promise.allSettled([
      server.walBytes(),
      server.currentWaits(),
      server.execute(["SELECT 1"]),
    ]);
    await server.stop();
    expect((await pending).map(({ status }) => status)).toEqual(["rejected", "rejected", "rejected"]);
    await expectGone();
  });

  test("a killed backend shows in the crash log, and later calls reject", async () => {
    const server = await cluster.start();
    const { expectGone } = await watch(server);
    process.kill(server.housekeepingPids()[0], "SIGKILL");
    await expect.poll(() => server.crashLog() ?? "", PATIENT).toContain("terminated by signal 9");
    await expect(server.walBytes()).rejects.toThrow();
    await server.stop();
    await expectGone();
  });

  test("a killed postmaster is reported, and its shared memory is freed", async () => {
    const server = await cluster.start();
    const { expectGone } = await watch(server);
    process.kill(server.pid, "SIGKILL");
    await expect.poll(() => server.crashLog() ?? "", PATIENT).toContain("SIGKILL");
    await server.stop();
    await expectGone();
  });
});
