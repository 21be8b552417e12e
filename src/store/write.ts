import { constants } from "node:fs";
import { access, lstat, mkdir, readdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { codeOf, InputError, messageOf, RunError } from "../model/errors.js";
import type { Profile, RunManifest } from "../model/run.js";
import type { Sample } from "../model/sample.js";
import { MANIFEST_FILE, PROFILES_FOLDER, profileFileName, SAMPLES_FOLDER, sampleFileName } from "./layout.js";

/** Every write is atomic, and replaces what was saved under the same key. A failed one is a RunError. */
export interface RunWriter {
  saveManifest(manifest: RunManifest): Promise<void>;
  saveSample(sample: Sample): Promise<void>;
  saveProfile(profile: Profile): Promise<void>;
  /** Returns the path of the file. */
  saveReport(fileName: string, text: string): Promise<string>;
}

/** Refuses a path that cannot become a new run folder. Creates nothing. */
export async function checkRunFolder(dir: string): Promise<void> {
  if (dir === "") throw new InputError("The name of the run folder is empty. Give --out a folder name.");
  const entries = await readdir(dir).catch((error: unknown) => {
    if (codeOf(error) === "ENOENT") return [];
    throw unusable(dir, error);
  });
  if (entries.length > 0) throw notEmpty(dir);
  try {
    await access(await nearestExisting(resolve(dir)), constants.W_OK | constants.X_OK);
  } catch (error) {
    throw unusable(dir, error);
  }
}

export async function createRunFolder(dir: string, manifest: RunManifest): Promise<RunWriter> {
  await checkRunFolder(dir);
  try {
    await makeFolders(resolve(dir));
    // Of two runs that both found the folder empty, only one can create this.
    await mkdir(join(dir, SAMPLES_FOLDER));
  } catch (error) {
    throw codeOf(error) === "EEXIST" ? notEmpty(dir) : unusable(dir, error);
  }
  const writer = writerFor(dir);
  await writer.saveManifest(manifest);
  return writer;
}

function writerFor(dir: string): RunWriter {
  return {
    saveManifest: (manifest) => save(join(dir, MANIFEST_FILE), `${JSON.stringify(manifest, null, 2)}\n`),
    saveSample: (sample) => save(join(dir, SAMPLES_FOLDER, sampleFileName(sample)), JSON.stringify(sample)),
    saveProfile: (profile) =>
      save(join(dir, PROFILES_FOLDER, profileFileName(profile)), JSON.stringify(profile)),
    async saveReport(fileName, text): Promise<string> {
      const path = join(dir, basename(fileName));
      await save(path, text);
      return path;
    },
  };
}

async function save(path: string, text: string): Promise<void> {
  try {
    await makeFolders(resolve(dirname(path)));
    await writeFileAtomic(path, text);
  } catch (error) {
    throw new RunError(`Could not write ${path} (${messageOf(error)}). Check the disk's free space.`);
  }
}

/** Node's recursive mkdir never returns where a parent exists but refuses children, as /proc does. */
async function makeFolders(path: string): Promise<void> {
  if ((await nearestExisting(path)) === path) return;
  await makeFolders(dirname(path));
  await mkdir(path).catch((error: unknown) => {
    if (codeOf(error) !== "EEXIST") throw error;
  });
}

async function nearestExisting(path: string): Promise<string> {
  const found = await lstat(path).catch(() => null);
  return found || dirname(path) === path ? path : nearestExisting(dirname(path));
}

function notEmpty(dir: string): InputError {
  return new InputError(`The folder ${dir} is not empty. Give --out a new or empty folder.`);
}

function unusable(dir: string, error: unknown): InputError {
  const cause = codeOf(error) === "ENOTDIR" ? "it is a file, or lies under one" : messageOf(error);
  return new InputError(`${dir} cannot be a run folder: ${cause}. Give --out a folder that you can write.`);
}
