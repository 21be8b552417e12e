// Tells the scheduler how to treat threads, by system calls. Running `taskset` instead would add 30 ms to every test.

/** Each says whether it worked. */
export interface Scheduler {
  confine(threadId: number, cpus: readonly number[]): boolean;
  /** A patient thread that wakes lets the running one go on. Leaves a thread alone that has another policy. */
  setPatient(threadId: number, patient: boolean): boolean;
}

const BITS_PER_WORD = 64;
const [SCHED_OTHER, SCHED_BATCH] = [0, 3];
const NO_PRIORITY = new Int32Array(1);

async function throughFfi(): Promise<Scheduler> {
  const { default: koffi } = await import("koffi");
  const libc = koffi.load(null);
  const setAffinity = libc.func("int sched_setaffinity(int, size_t, const void *)");
  const getPolicy = libc.func("int sched_getscheduler(int)");
  const setPolicy = libc.func("int sched_setscheduler(int, int, const void *)");
  return {
    confine(threadId, cpus): boolean {
      const mask = new BigUint64Array(Math.floor(Math.max(...cpus) / BITS_PER_WORD) + 1);
      for (const cpu of cpus)
        (mask[Math.floor(cpu / BITS_PER_WORD)] as bigint) |= 1n << BigInt(cpu % BITS_PER_WORD);
      return setAffinity(threadId, mask.byteLength, mask) === 0;
    },
    setPatient(threadId, patient): boolean {
      const [from, to] = patient ? [SCHED_OTHER, SCHED_BATCH] : [SCHED_BATCH, SCHED_OTHER];
      return getPolicy(threadId) === from && setPolicy(threadId, to, NO_PRIORITY) === 0;
    },
  };
}

/** Null without the optional package koffi, or on a system other than Linux. */
export function loadScheduler(): Promise<Scheduler | null> {
  return throughFfi().catch(() => null);
}
