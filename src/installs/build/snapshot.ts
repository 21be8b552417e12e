// A source of any kind, as a digest of its content and a way to unpack it. Nothing here writes to the source.
import { createHash } from "node:crypto";
import { createReadStream, existsSync, lstatSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { cp, mkdir, readdir, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { execa } from "execa";
import { type BuildSpec, isRemoteSource, isTarball, shortCommit } from "../../model/build.js";
import { InputError, messageOf, RunError } from "../../model/errors.js";
import { type GitOptions, Repository } from "./git.js";
import { digest, ensureFolder } from "./store.js";
import { requireTools } from "./tools.js";

export interface Snapshot {
  /** The same for a commit and for a clean checkout of it. */
  digest: string;
  /** For people and for the run's record. */
  description: string;
  /** Creates the folder. Its parent is scratch space. */
  unpack(tree: string): Promise<void>;
}

/** What a build reads. Run folders, installs and patches often lie beside these. */
const SOURCE_PATH =
  /^((src|contrib|config|doc)(\/|$)|(configure(\.ac|\.in)?|aclocal\.m4|GNUmakefile\.in|Makefile|meson\.build|meson_options\.txt|meson\.options|COPYRIGHT)$)/;
const MOST_FILES = 100_000;

function treeDigest(blobs: Map<string, string>): string {
  const built = [...blobs].filter(([path]) => SOURCE_PATH.test(path) && !path.startsWith("doc/"));
  return digest(built.map(([path, blob]) => `${path} ${blob}`).sort());
}

export function checkIsPostgres(has: (path: string) => boolean, description: string): void {
  if (has("configure") || has("meson.build")) return;
  throw new InputError(
    `${description} is not the source of Postgres: it has neither configure nor meson.build. Give the top folder of the source.`,
  );
}

/** Git's own ids for these files. */
function blobsIn(folder: string, paths: readonly string[]): Map<string, string> {
  const blobs = new Map<string, string>();
  for (const path of paths) {
    const file = join(folder, path);
    try {
      const stats = lstatSync(file, { throwIfNoEntry: false });
      if (!stats?.isFile() && !stats?.isSymbolicLink()) continue;
      const bytes = stats.isFile() ? readFileSync(file) : readlinkSync(file, "buffer");
      blobs.set(path, createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex"));
    } catch (error) {
      throw new InputError(`${file} cannot be read (${messageOf(error)}). Make it readable for this user.`);
    }
  }
  return blobs;
}

async function plainFiles(folder: string): Promise<string[]> {
  if (existsSync(join(folder, "config.status"))) {
    throw new InputError(
      `${folder} has been built in place, and without git its sources cannot be told from its products. Run \`make distclean\` there, or give the install as pg@/prefix.`,
    );
  }
  const paths: string[] = [];
  for (const name of (await readdir(folder)).filter((top) => SOURCE_PATH.test(top))) {
    const isFolder = statSync(join(folder, name)).isDirectory();
    const below = isFolder ? await readdir(join(folder, name), { recursive: true }) : [""];
    for (const path of below) paths.push(join(name, path));
  }
  return paths;
}

async function folderSnapshot(folder: string, options: GitOptions): Promise<Snapshot> {
  checkIsPostgres((path) => existsSync(join(folder, path)), folder);
  const repository = existsSync(join(folder, ".git")) ? await Repository.open(folder, [], options) : null;
  const paths = (await (repository?.workingFiles() ?? plainFiles(folder))).filter((path) =>
    SOURCE_PATH.test(path),
  );
  if (paths.length > MOST_FILES) {
    throw new InputError(`${folder} has over ${MOST_FILES} source files. Check that it is the right folder.`);
  }
  const blobs = blobsIn(folder, paths);
  const content = treeDigest(blobs);
  const head = await repository?.commit("HEAD").catch(() => undefined);
  const isClean = repository && head && treeDigest(await repository.blobs(head.id)) === content;
  return {
    digest: content,
    description: head
      ? `${shortCommit(head.id)}${isClean ? "" : ` with uncommitted changes (${shortCommit(content)})`}`
      : `${basename(folder)} (${shortCommit(content)})`,
    async unpack(tree): Promise<void> {
      for (const path of blobs.keys()) {
        options.signal.throwIfAborted();
        // The times tell make that a release's generated files are up to date.
        await cp(join(folder, path), join(tree, path), { preserveTimestamps: true, verbatimSymlinks: true });
      }
      if (treeDigest(blobsIn(tree, [...blobs.keys()])) !== content) {
        throw new RunError(`${folder} changed after the run began. Run it again.`);
      }
    },
  };
}

async function untar(file: string, tree: string, signal: AbortSignal): Promise<void> {
  await requireTools(["tar"], "Unpacking the source");
  const folder = join(dirname(tree), "unpacked");
  await mkdir(folder);
  const { failed, stderr } = await execa("tar", ["--no-same-owner", "-xf", file, "-C", folder], {
    cancelSignal: signal,
    reject: false,
  });
  signal.throwIfAborted();
  if (failed) throw new InputError(`${file} cannot be unpacked (${stderr.split("\n")[0]}). Check the file.`);
  const [only, second] = await readdir(folder);
  await rename(only !== undefined && second === undefined ? join(folder, only) : folder, tree);
}

async function commitSnapshot(source: string, ref: string, options: GitOptions): Promise<Snapshot> {
  const repository = await Repository.open(source, [ref], options);
  const { id } = await repository.commit(ref);
  const blobs = await repository.blobs(id);
  checkIsPostgres((path) => blobs.has(path), `Commit ${shortCommit(id)} of ${source}`);
  return {
    digest: treeDigest(blobs),
    description: shortCommit(id),
    async unpack(tree): Promise<void> {
      await repository.writeTarball(id, `${tree}.tar`);
      await untar(`${tree}.tar`, tree, options.signal);
    },
  };
}

async function download(url: string, { signal, onNotice }: GitOptions): Promise<string> {
  const { path } = await ensureFolder(`tarball-${digest([url])}`, url, signal, async (target) => {
    onNotice(`Downloading ${url}`);
    await mkdir(target);
    try {
      const response = await fetch(url, { signal });
      if (!response.ok || response.body === null) throw new Error(`HTTP status ${response.status}`);
      await writeFile(join(target, basename(url)), response.body);
    } catch (error) {
      signal.throwIfAborted();
      const reason = messageOf((error as Error).cause ?? error);
      throw new InputError(
        `${url} cannot be downloaded (${reason}). Check the URL, or download it and give the file.`,
      );
    }
  });
  return join(path, basename(url));
}

async function tarballSnapshot(file: string, { signal }: GitOptions): Promise<Snapshot> {
  const hash = createHash("sha256");
  try {
    for await (const chunk of createReadStream(file)) hash.update(chunk);
  } catch (error) {
    throw new InputError(`${file} cannot be read (${messageOf(error)}). Make it readable for this user.`);
  }
  const content = hash.digest("hex");
  return {
    digest: content,
    description: `${basename(file)} (${shortCommit(content)})`,
    unpack: (tree) => untar(file, tree, signal),
  };
}

export async function takeSnapshot({ source, ref }: BuildSpec, options: GitOptions): Promise<Snapshot> {
  if (isRemoteSource(source)) {
    return isTarball(source)
      ? tarballSnapshot(await download(source, options), options)
      : commitSnapshot(source, ref ?? "HEAD", options);
  }
  const stats = statSync(source, { throwIfNoEntry: false });
  if (stats === undefined) throw new InputError(`The source ${source} does not exist. Check the path.`);
  if (ref !== null) return commitSnapshot(source, ref, options);
  if (stats.isFile()) return tarballSnapshot(source, options);
  const isBare = ["HEAD", "objects"].every((name) => existsSync(join(source, name)));
  return isBare ? commitSnapshot(source, "HEAD", options) : folderSnapshot(source, options);
}
