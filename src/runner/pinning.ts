import { execa } from "execa";
import type { Thread } from "../driver/threads.js";
import type { Backends } from "../model/engine.js";
import { allowedCpus } from "../probes/machine.js";

const RELEASE_ATTEMPTS = 5;

async function taskset(...args: (string | number)[]): Promise<boolean> {
  return !(await execa("taskset", args.map(String), { reject: false, stdio: "ignore" })).failed;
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
    return cpu !== undefined && threadId !== null && (await taskset("-cp", cpu, threadId))
      ? new Pinning(cpu, thread)
      : null;
  }

  async pin(backends: Backends | null): Promise<void> {
    if (backends === null) throw new Error("the server did not name the backend to pin");
    for (const id of backends.ids) {
      if (!(await taskset("-cp", this.cpu, id)))
        throw new Error(`taskset could not pin the backend (task ${id})`);
    }
  }

  /** A thread outlives its session, and the threads that it started meanwhile have inherited its CPU. */
  async release({ threadsOf }: Backends): Promise<void> {
    if (threadsOf === null) return;
    // It fails if a thread ends between being listed and being freed.
    for (let attempt = 0; attempt < RELEASE_ATTEMPTS; attempt++) {
      if (await taskset("-acp", allowedCpus().join(","), threadsOf)) return;
    }
    throw new Error(`taskset could not free the threads of the server (process ${threadsOf})`);
  }
}
