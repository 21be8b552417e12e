import { constants } from "node:fs";
import { access, readdir } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { execa } from "execa";

export async function isExecutable(path: string): Promise<boolean> {
  return access(path, constants.X_OK).then(
    () => true,
    () => false,
  );
}

/** Nothing if the folder is missing or closed to us. */
export async function namesIn(directory: string): Promise<string[]> {
  return readdir(directory).catch(() => []);
}

export function pathDirectories(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter((directory) => directory !== "");
}

/** The first of these programs that is on PATH. */
export async function findProgram(names: string[]): Promise<string | undefined> {
  for (const name of names) {
    for (const directory of pathDirectories()) {
      if (await isExecutable(join(directory, name))) return join(directory, name);
    }
  }
  return undefined;
}

/** Whatever the umask was, others may read it and only its owner may change it. */
export async function makeReadable(directory: string): Promise<void> {
  await execa("chmod", ["-R", "a+rX,go-w", directory]);
}
