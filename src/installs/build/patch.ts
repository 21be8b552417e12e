import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { InputError } from "../../model/errors.js";
import { readTextFile } from "../../model/text-file.js";
import { MB } from "../../model/units.js";

const LARGEST_PATCH = 32 * MB;

export interface Patch {
  path: string;
  /** What was hashed is what is applied, even if the file changes meanwhile. */
  bytes: Buffer;
  digest: string;
}

export function readPatch(path: string): Patch {
  const text = readTextFile(path, LARGEST_PATCH, "patch");
  if (!/^(\+\+\+ |\*\*\* |diff --git )/m.test(text)) {
    throw new InputError(
      `The patch ${path} holds no changes. Make it with \`git diff\` or \`git format-patch\`.`,
    );
  }
  // Some of Postgres's files are in old encodings, and a patch to them must keep its bytes.
  const raw = statSync(path).isFile() ? readFileSync(path) : null;
  const bytes = raw !== null && !isUtf8(raw) && !raw.includes(0) ? raw : Buffer.from(text);
  return { path, bytes, digest: createHash("sha256").update(bytes).digest("hex") };
}
