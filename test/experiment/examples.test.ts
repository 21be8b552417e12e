import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { resolveExperiment } from "../../src/index.js";

const folder = fileURLToPath(new URL("../../examples/", import.meta.url));
const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
  name.endsWith(".toml"),
);
const variantsOf = (name: string) => resolveExperiment({ file: folder + name }).variants;

test.each(files)("examples/%s is a valid comparison", (name) => {
  const variants = variantsOf(name).map(({ server, settings }) => JSON.stringify([server, settings]));
  expect(variants.length).toBeGreaterThan(1);
  expect(new Set(variants).size).toBe(variants.length);
});

test("the examples hold the published studies", () => {
  const builds = (name: string) =>
    variantsOf(name).flatMap(({ server }) => (server.kind === "build" ? server.build : []));
  expect(builds("compiler-flags.toml").map(({ cflags }) => cflags)).toEqual([
    "-O2",
    "-O2 -fno-omit-frame-pointer",
    "-O3",
    "-O3 -march=native -mtune=native",
    "-O3 -march=native -mtune=native -flto",
  ]);
  expect(builds("assertions.toml").map(({ assertions }) => assertions)).toEqual([false, true]);
  expect(
    variantsOf("versions.toml")
      .map(({ name }) => name.slice(3))
      .join(" "),
  ).toBe("12 13 14 15 16 17 18");
  expect(variantsOf("io-method.toml").map(({ sweep }) => sweep.io_method)).toEqual([
    undefined,
    "sync",
    "worker",
    "io_uring",
  ]);
  expect(variantsOf("io-workers.toml").at(-1)?.sweep).toEqual({ io_workers: "32" });
});
