import { execa } from "execa";
import type { Thread } from "../driver/threads.js";
import { allowedCpus } from "../probes/machine.js";

async function pin(cpu: number, id: number): Promise<boolean> {
  return !(await execa("taskset", ["-cp", String(cpu), String(id)], { reject: false, stdio: "ignore" }))
    .failed;
}

/**
 * One client and its backend never run at the same time. On one CPU they are spared the
 * cross-CPU wake-up, whose cost varies from run to run more than anything else here.
 */
export class Pinning {
  readonly cpu: number;
  readonly thread: Thread;

  private constructor(cpu: number, thread: Thread) {
    this.cpu = cpu;
    this.thread = thread;
  }

  /** Null where there is no `taskset`, or no other CPU for the background processes. */
  static async of(thread: Thread): Promise<Pinning | null> {
    const [, ...spare] = allowedCpus();
    // Runs that share a large machine should not all pick the same CPU.
    const cpu = spare[process.pid % spare.length];
    const threadId = await thread.call("threadId", 0);
    return cpu !== undefined && threadId !== null && (await pin(cpu, threadId))
      ? new Pinning(cpu, thread)
      : null;
  }

  async pinBackends(pids: number[]): Promise<void> {
    for (const pid of pids) {
      if (!(await pin(this.cpu, pid))) throw new Error(`taskset could not pin the backend (process ${pid})`);
    }
  }
}
