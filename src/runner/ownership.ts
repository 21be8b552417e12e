import { createHash } from "node:crypto";
import type { Ownership } from "../model/engine.js";
import { processStartTime } from "../probes/machine.js";
import { thisPlace } from "./workspace.js";

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 8);
}

/** Machines that share a database may share a host name too, so the place includes the boot, which a start time begins with. */
export function ownership(): Ownership {
  const started = processStartTime(process.pid);
  const place = digest(`${thisPlace()} ${started?.split(":")[0]}`);
  const markOf = (pid: number): string => `${place}_${pid}_${digest(String(processStartTime(pid)))}`;
  return {
    mark: markOf(process.pid),
    hasEnded(mark): boolean {
      const [where, pid] = mark.split("_");
      return started !== null && where === place && markOf(Number(pid)) !== mark;
    },
  };
}
