import { join } from "node:path";
import type { ClusterRequest } from "../../model/engine.js";

export function majorVersion({ install }: Pick<ClusterRequest, "install">): number {
  return Number.parseInt(install.version, 10);
}

export function programPath({ install }: ClusterRequest, name: "postgres" | "initdb"): string {
  return join(install.binDir, name);
}
