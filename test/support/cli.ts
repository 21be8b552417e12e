import { fileURLToPath } from "node:url";
import { execa } from "execa";

export const BINARY = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Starts the built command in `cwd`. Awaiting it gives its output and exit code, whatever that is. */
export function rqps(cwd: string, args: string[], env: Record<string, string> = {}) {
  const unset = { FORCE_COLOR: undefined, NO_COLOR: undefined, RQPS_DEBUG: undefined };
  return execa(process.execPath, [BINARY, ...args], { cwd, env: { ...unset, ...env }, reject: false });
}
