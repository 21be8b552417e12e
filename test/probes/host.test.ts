import { closeSync, fsyncSync, mkdirSync, openSync, realpathSync, symlinkSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { addHost, openHostProbe, subtractHost } from "../../src/probes/host.js";
import { describeMachine, isMemoryFilesystem } from "../../src/probes/machine.js";
import { folderWith, writeFiles } from "../support/folder.js";

const stat = (cpu, switches) =>
  `cpu  ${cpu}\ncpu0 0\ncpu1 0\nintr ${"0 ".repeat(20_000)}\nctxt ${switches}\n`;

/** A machine with the partition sdz1, whose data folder is mounted as `mount` describes. */
function machine(mount) {
  const dir = realpathSync(folderWith({ "my data/x": "", "upper/x": "", "sys/devices/sdz/sdz1/stat": "" }));
  for (const link of ["sys/dev/block/8:401", "sys/class/block/sdz1"]) {
    mkdirSync(dirname(join(dir, link)), { recursive: true });
    symlinkSync(join(dir, "sys/devices/sdz/sdz1"), join(dir, link));
  }
  const mounts = ["1 0 9:999 / / rw - ext4 /dev/root rw", `2 1 8:401 / ${dir}/upper rw - xfs /dev/sdz1 rw`];
  const own = `3 1 ${mount.replace("DATA", `${dir}/my\\040data`).replace("UPPER", `${dir}/upper`)}`;
  writeFiles(dir, { "proc/self/mountinfo": [...mounts, own].join("\n") });
  return {
    dir,
    data: join(dir, "my data/not/yet"),
    roots: { proc: join(dir, "proc"), sys: join(dir, "sys") },
  };
}

test.each([
  ["a partition", "8:401 / DATA rw shared:1 - ext4 /dev/other rw", "ext4", "sdz1"],
  ["btrfs", "0:999 /home DATA rw - btrfs /dev/sdz1 rw", "btrfs", "sdz1"],
  ["an overlay", "0:999 / DATA rw - overlay overlay rw,upperdir=UPPER,workdir=/w", "overlay", "sdz1"],
  ["a container's overlay", "0:999 / DATA rw - overlay overlay rw,upperdir=UPPER/unseen", "overlay", null],
  ["tmpfs", "0:999 / DATA rw - tmpfs tmpfs rw", "tmpfs", null],
])("the device under %s is found, or null", (_, mount, filesystem, device) => {
  const { data, roots } = machine(mount);
  expect(describeMachine(data, roots)).toMatchObject({ filesystem, device });
  expect(isMemoryFilesystem(data, roots)).toBe(filesystem === "tmpfs");
});

test("busy time leaves out idle, iowait and steal, and slices add up", () => {
  const { dir, data, roots } = machine("8:401 / DATA rw - ext4 /dev/sdz1 rw");
  const set = (cpu, disk) => writeFiles(dir, { "proc/stat": cpu, "sys/devices/sdz/sdz1/stat": disk });
  set(stat("0 0 0 0 0 0 0 0 0 0", 1), `   0 0 0 0 0 0 0 ${2 ** 32 - 1} 0`);
  const probe = openHostProbe(data, roots);
  onTestFinished(probe.close);
  const before = probe.read();
  set(stat("100 200 400 800 1600 3200 6400 50 7 7", 11), "   1  99  2  3  4  99  5  5  0");
  const slice = subtractHost(probe.read(), before);
  expect(addHost(addHost(null, slice), slice)).toMatchObject({
    host: { cpuCount: 2, busySeconds: 206, stealSeconds: 1, contextSwitches: 20 },
    device: { reads: 2, readBytes: 2048, readMs: 6, writes: 8, writeBytes: 5120, writeMs: 12 },
  });
  expect(addHost(slice, { host: null, device: null })).toEqual({ host: null, device: null });
});

test("without /proc, host and device are null", () => {
  const dir = folderWith();
  expect(openHostProbe(dir, { proc: dir, sys: dir }).read()).toEqual({ host: null, device: null });
});

test.runIf(process.platform === "linux")("real work shows in the real counters", () => {
  const dir = folderWith();
  const probe = openHostProbe(dir);
  onTestFinished(probe.close);
  const before = probe.read();
  const fd = openSync(join(dir, "file"), "w");
  writeSync(fd, crypto.getRandomValues(Buffer.alloc(65536)));
  fsyncSync(fd);
  closeSync(fd);
  for (const start = process.cpuUsage(); process.cpuUsage(start).user < 100_000; );
  const { host, device } = subtractHost(probe.read(), before);
  expect(host.busySeconds).toBeGreaterThan(0.05);
  if (describeMachine(dir).device === null) expect(device).toBeNull();
  else expect(device.writeBytes).toBeGreaterThanOrEqual(65536);
});
