import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { obtainBuilds } from "../../../src/installs/build/index.js";
import type { BuildSpec } from "../../../src/model/build.js";
import { fromFlags } from "../../experiment/support.js";
import { folderWith } from "../../support/folder.js";
import { tinyRepository } from "../../support/tiny-tree.js";

export const MAIN = "src/backend/main.c";

/** A tiny repository, an empty cache, and a way to build from the one into the other. */
export function workshop() {
  const folder = folderWith();
  const source = join(folder, "my source");
  const first = tinyRepository(source);
  vi.stubEnv("RQPS_CACHE_DIR", join(folder, "cache"));
  vi.stubEnv("CCACHE_DIR", join(folder, "ccache"));
  onTestFinished(() => void vi.unstubAllEnvs());
  const notices: string[] = [];
  const options = {
    account: null,
    signal: new AbortController().signal,
    onNotice: (text: string) => notices.push(text),
  };
  const specOf = (build: object) =>
    (fromFlags({}, [{ build: { source, ...build } }]).experiment.variants[0].server as { build: BuildSpec })
      .build;
  const obtain = (...builds: object[]) => obtainBuilds(builds.map(specOf), options);
  return {
    folder,
    source,
    first,
    options,
    specOf,
    obtain,
    build: async (build: object = {}) => (await obtain(build)).installs[0],
    compiled: () => notices.filter((text) => text.startsWith("Building")).length,
  };
}

export function about({ binDir }: { binDir: string }): string {
  return execFileSync(join(binDir, "postgres"), ["--about"], { encoding: "utf8" });
}
