import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { flagSource, readExperimentFile, resolveSources } from "../../src/experiment/index.js";
import { InputError } from "../../src/model/errors.js";
import { SUITES } from "../../src/workloads/index.js";

const CATALOGUE = { suites: SUITES, formats: ["text", "json"] };

/** A folder with these files, which goes when the test ends. */
export function folderWith(files: Record<string, string | Buffer> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "rqps-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function fromFlags(flags = {}, servers = ["pg@17", "pg@18"]) {
  return resolveSources([flagSource({ ...flags, variant: servers })], CATALOGUE);
}

export function fromFile(toml: string | Buffer, flags = {}, otherFiles = {}) {
  const folder = folderWith({ "e.toml": toml, ...otherFiles });
  const sources = [readExperimentFile(join(folder, "e.toml")), flagSource(flags)];
  return { folder, ...resolveSources(sources, CATALOGUE) };
}

/** What `action` complains of, without the temporary folder in its paths. */
export function problemsOf(action: () => unknown) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return error.problems.map((problem) => problem.replace(/\S*rqps-test-\w+\//g, ""));
  }
  throw new Error("The input was accepted.");
}
