// A set-up file in any of its formats, as a stream of SQL text.
import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { execa } from "execa";
import { InputError } from "../../../model/errors.js";
import type { InputFile } from "../../../model/experiment.js";
import { checkUnchanged, textOf } from "../../../model/input-file.js";
import type { Install } from "../../../model/install.js";
import { utf16Encoding } from "../../../model/text-file.js";

const WHAT = "set-up file";
const DECLARED_ENCODING = /^SET client_encoding = '(\w+)';/m;
/** The encodings that Postgres names otherwise than browsers do. */
const LABELS = new Map(Object.entries({ sql_ascii: "utf-8", latin9: "l9", euc_cn: "gbk", uhc: "euc-kr" }));

function decoderFor(head: Buffer): InstanceType<typeof TextDecoder> {
  const declared = DECLARED_ENCODING.exec(head.toString("latin1"))?.[1]?.toLowerCase() ?? "utf-8";
  const label = LABELS.get(declared) ?? declared.replace(/^win/, "windows-").replaceAll("_", "-");
  return new TextDecoder(utf16Encoding(head) ?? label, { fatal: true });
}

async function* decoded(bytes: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let decoder: ReturnType<typeof decoderFor> | undefined;
  const decode = (chunk?: Buffer): string => {
    try {
      decoder ??= decoderFor(chunk ?? Buffer.alloc(0));
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new InputError(
        "Its text is not in an encoding that rqps can read. Save it in UTF-8, or dump with --encoding UTF8.",
      );
    }
  };
  for await (const chunk of bytes) yield decode(chunk);
  yield decode();
}

/** An archive needs a pg_restore at least as new as the pg_dump that wrote it. */
async function findPgRestore(
  path: string,
  installs: Install[],
): Promise<{ program: string; env: Record<string, string> }> {
  const own = installs
    .toSorted((a, b) => Number.parseInt(b.version, 10) - Number.parseInt(a.version, 10))
    .map(({ binDir, libraryPath }) => ({
      program: join(binDir, "pg_restore"),
      env: (libraryPath ? { LD_LIBRARY_PATH: libraryPath } : {}) as Record<string, string>,
    }))
    .filter(({ program }) => existsSync(program));
  let complaint = "";
  for (const candidate of [...own, { program: "pg_restore", env: {} }]) {
    const options = { env: candidate.env, reject: false, stdout: "ignore" } as const;
    const { failed, stderr } = await execa(candidate.program, ["--list", path], options);
    if (!failed) return candidate;
    complaint ||= stderr;
  }
  throw new InputError(
    `No pg_restore of the variants, nor one on PATH, reads this archive (${complaint || "none was found"}). Give it as plain SQL: pg_restore -f dump.sql FILE.`,
  );
}

async function* archiveBytes(path: string, installs: Install[]): AsyncGenerator<Buffer> {
  const { program, env } = await findPgRestore(path, installs);
  const options = { env, buffer: { stdout: false }, reject: false, stdin: "ignore" } as const;
  const child = execa(program, ["--no-owner", "--no-privileges", "--file=-", path], options);
  try {
    yield* child.stdout;
    const { failed, stderr } = await child;
    if (failed)
      throw new InputError(`pg_restore cannot read it to its end (${stderr}). Is the file cut short?`);
  } finally {
    child.kill();
  }
}

function gunzipped(path: string): Readable {
  // An error reaches the reader through the last stream.
  return pipeline(createReadStream(path), createGunzip(), () => {});
}

/** Throws InputError if the file has changed, and as it is read, if it is damaged. */
export function sqlOf(file: InputFile, installs: Install[]): AsyncIterable<string> | string[] {
  if (file.format === "text") return [textOf(file, WHAT)];
  checkUnchanged(file, WHAT);
  if (file.format === "archive") return decoded(archiveBytes(file.path, installs));
  return decoded(file.format === "gzip" ? gunzipped(file.path) : createReadStream(file.path));
}
