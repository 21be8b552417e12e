import { join } from "node:path";
import { binDirOf, tryBinaries } from "./binaries.js";
import { isExecutable, namesIn, pathDirectories } from "./files.js";
import type { Location, Source } from "./source.js";

/** Folders that hold a prefix per version: Debian, RHEL, SUSE and Alpine, Homebrew. */
const LAYOUTS: [parent: string, name: RegExp][] = [
  ["/usr/lib/postgresql", /^\d+$/],
  ["/usr", /^pgsql-\d+$/],
  ["/usr/lib", /^postgresql\d+$/],
  ["/usr/libexec", /^postgresql\d+$/],
  ["/opt/homebrew/opt", /^postgresql(@\d+)?$/],
  ["/usr/local/opt", /^postgresql(@\d+)?$/],
  ["/home/linuxbrew/.linuxbrew/opt", /^postgresql(@\d+)?$/],
];

async function findInstalls(): Promise<Map<string, Location>> {
  const candidates: string[] = [];
  for (const [parent, pattern] of LAYOUTS) {
    const names = (await namesIn(parent)).filter((name) => pattern.test(name));
    candidates.push(...names.map((name) => join(parent, name, "bin")));
  }
  const found = new Map<string, Location>();
  for (const candidate of [...candidates, ...pathDirectories()]) {
    if (!(await isExecutable(join(candidate, "postgres")))) continue;
    const location: Location = { source: "system", binDir: await binDirOf(candidate).catch(() => candidate) };
    const outcome = await tryBinaries(location, null);
    if ("version" in outcome && !found.has(outcome.version)) found.set(outcome.version, location);
  }
  return found;
}

export function systemInstalls(): Source {
  let search: Promise<Map<string, Location>> | undefined;
  const installs = (): Promise<Map<string, Location>> => {
    search ??= findInstalls();
    return search;
  };
  return {
    failures: [],
    versions: async () => [...(await installs()).keys()],
    obtain: async (version) => (await installs()).get(version) ?? null,
  };
}
