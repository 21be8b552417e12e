import type { Thread } from "../../driver/threads.js";
import { DURABILITY } from "../../engines/shared/durability.js";
import { traitsOf } from "../../engines/traits.js";
import type { Backends, Cluster } from "../../model/engine.js";
import { scriptOf, writes } from "../../model/script.js";
import { mayWrite, runsFlatOutAlone, type Step, type TestStep } from "../../model/step.js";
import { listIds, SYSTEM_ROOTS } from "../../probes/kernel-files.js";
import { allowedCpus } from "../../probes/machine.js";
import { loadScheduler, type Scheduler } from "../../probes/scheduler.js";

function flushesCommits({ info }: Cluster): boolean {
  return traitsOf(info)?.durability === DURABILITY.flushed;
}

/** What is rehearsed is rolled back. */
function commitsWrites(step: TestStep): boolean {
  const script = scriptOf(step.clients[0]?.[0]);
  return script ? writes(script) : !step.rehearse && mayWrite(step);
}

/**
 * Pinning speeds a server up, so it is for all variants or for none. A commit that waits for the disk lets
 * the CPU sleep all the same, so there it would favour the variant that waits least.
 */
export function suitsPinning(step: Step, clusters: Cluster[]): boolean {
  return (
    step.kind === "test" &&
    step.pinnable === true &&
    clusters.every(({ namesBackends }) => namesBackends) &&
    !(commitsWrites(step) && clusters.some(flushesCommits))
  );
}

/**
 * One client and its backend never run at the same time. On one CPU they are spared the
 * cross-CPU wake-up, whose cost varies from run to run more than anything else here.
 */
export class Pinning {
  readonly cpu: number;
  readonly thread: Thread;
  readonly #threadId: number;
  readonly #scheduler: Scheduler;

  private constructor(cpu: number, thread: Thread, threadId: number, scheduler: Scheduler) {
    this.cpu = cpu;
    this.thread = thread;
    this.#threadId = threadId;
    this.#scheduler = scheduler;
  }

  /** Null where threads cannot be confined, or there is no other CPU for the background processes. */
  static async of(thread: Thread): Promise<Pinning | null> {
    const [, ...spare] = allowedCpus();
    // Runs that share a large machine should not all pick the same CPU.
    const cpu = spare[process.pid % spare.length];
    const [threadId, scheduler] = await Promise.all([thread.call("threadId", 0), loadScheduler()]);
    return cpu !== undefined && threadId !== null && scheduler?.confine(threadId, [cpu])
      ? new Pinning(cpu, thread, threadId, scheduler)
      : null;
  }

  pin(backends: Backends | null): void {
    if (backends === null) throw new Error("the server did not name the backend to pin");
    for (const id of backends.ids) {
      if (!this.#scheduler.confine(id, [this.cpu])) throw new Error(`could not pin the backend (task ${id})`);
    }
  }

  /**
   * Keeps rqps's other threads off the CPU meanwhile, since Node's compiler would take milliseconds from one
   * variant. A lone client also lets its backend finish, which would otherwise do so in its rival's slice.
   */
  async reserved(step: TestStep, work: () => Promise<void>): Promise<void> {
    const scheduler = this.#scheduler;
    const others = listIds("/proc/self/task")
      .map((id) => ({ id, cpus: allowedCpus(SYSTEM_ROOTS, `self/task/${id}`) }))
      .filter(({ cpus }) => cpus.length > 1);
    const isOther = (cpu: number): boolean => cpu !== this.cpu;
    for (const { id, cpus } of others) scheduler.confine(id, cpus.filter(isOther));
    const patient = runsFlatOutAlone(step) && scheduler.setPatient(this.#threadId, true);
    try {
      await work();
    } finally {
      if (patient) scheduler.setPatient(this.#threadId, false);
      for (const { id, cpus } of others) scheduler.confine(id, cpus);
    }
  }

  /** A thread outlives its session, and the threads that it started meanwhile have inherited its CPU. */
  release({ threadsOf }: Backends): void {
    if (threadsOf === null) return;
    const cpus = allowedCpus();
    const threads = (): number[] => listIds(`/proc/${threadsOf}/task`);
    // A thread may end between being listed and being freed.
    if (threads().some((id) => !this.#scheduler.confine(id, cpus) && threads().includes(id)))
      throw new Error(`could not free the threads of the server (process ${threadsOf})`);
  }
}
