import { join } from "node:path";
import type { ClusterRequest } from "../../../model/engine.js";
import { RunError } from "../../../model/errors.js";
import { runAsServer } from "../../shared/launch.js";
import { baseDirOf, serverPath } from "../programs.js";

/** `flag`: takes no value at all. */
export type OptionKind = "boolean" | "flag" | "value";

/** The options that a server takes, by names with underscores. */
export type Options = ReadonlyMap<string, OptionKind>;

export function optionsIn(help: string): Options {
  const name = (written = ""): string => written.toLowerCase().replaceAll("-", "_");
  const options = new Map<string, OptionKind>();
  for (const [, written, value] of help.matchAll(/^ {2}(?:-., )?--([\w.-]+)(\[?=)?/gm))
    options.set(name(written), value ? "value" : "flag");
  // The table that ends the help has a row for each option that holds a value.
  for (const [, written] of help.matchAll(/^([\w.-]+) +(?:TRUE|FALSE)$/gm)) {
    if (options.get(name(written)) === "flag") options.set(name(written), "boolean");
  }
  return options;
}

/** Asks the binary, with these plugins loaded. */
export async function readOptions(request: ClusterRequest, plugins: string[]): Promise<Options> {
  const { install, directory, variant } = request;
  const { stdout, complaint } = await runAsServer(request, serverPath(install), [
    ...["--no-defaults", `--basedir=${baseDirOf(install)}`, `--datadir=${join(directory, "none")}`],
    ...plugins,
    ...["--verbose", "--help"],
  ]);
  const options = optionsIn(stdout);
  if (options.has("datadir")) return options;
  throw new RunError(`Variant "${variant.name}": the server does not list its options:\n${complaint}`);
}
