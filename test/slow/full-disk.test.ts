import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { loadRun } from "../../src/store/index.js";
import { rqps } from "../support/cli.js";
import { background, finishedRounds, openFolder, processesUnder, TINY_RUN, until } from "../support/runs.js";

/** Mounting the small disk takes root. */
test.skipIf(process.getuid() !== 0 && !process.env.CI).each(["data", "run"])(
  "a run whose %s folder fills its disk stops, and resumes with no failed sample",
  { timeout: 600_000 },
  async (full) => {
    const folder = openFolder();
    const disk = join(folder, full);
    await execa("mount", [
      "--mkdir",
      "-t",
      "tmpfs",
      "-o",
      `size=${full === "data" ? "700m" : "4m"}`,
      "tmpfs",
      disk,
    ]);
    onTestFinished(() => execa("umount", ["--lazy", disk]).then(() => {}));
    const running = background(folder, [
      "run",
      "pg@18",
      ...TINY_RUN,
      ..."--rounds 12 --data-dir data --out run".split(" "),
    ]);
    await until(() => finishedRounds(join(folder, "run")).length > 0);
    const [first] = finishedRounds(join(folder, "run"));

    // Each round frees its data, so the disk has to be filled again and again.
    const filler = join(disk, "filler");
    const fill = () =>
      execa("dd", ["if=/dev/zero", `of=${filler}`, "bs=1M", "oflag=append", "conv=notrunc"], {
        reject: false,
      });
    running.kill("SIGSTOP");
    await fill();
    running.kill("SIGCONT");
    while (running.exitCode === null) await fill();
    const { exitCode, stderr } = await running;
    expect(exitCode, stderr).toBe(3);
    expect(stderr).toMatch(/(is full|free space).*To finish it: rqps resume run/s);
    expect(stderr).not.toContain("unexpected");

    await execa("rm", [filler]);
    const resumed = await rqps(folder, ["resume", "run"]);
    expect(resumed.exitCode, resumed.stderr).toBe(0);
    const { manifest, samples } = await loadRun(join(folder, "run"));
    expect([manifest.status, manifest.finishedRounds[0]]).toEqual(["complete", first]);
    expect(samples.map(({ status }) => status)).toEqual(Array(12).fill("ok"));
    expect(processesUnder(folder)).toEqual([]);
  },
);
