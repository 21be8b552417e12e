// Confines threads to CPUs by a system call. Running `taskset` instead would add 30 ms to every test.

/** Whether it worked. */
export type Confine = (threadId: number, cpus: readonly number[]) => boolean;

const BITS_PER_WORD = 64;

async function throughFfi(): Promise<Confine> {
  const { default: koffi } = await import("koffi");
  const setAffinity = koffi.load(null).func("int sched_setaffinity(int, size_t, const void *)");
  return (threadId, cpus) => {
    const mask = new BigUint64Array(Math.floor(Math.max(...cpus) / BITS_PER_WORD) + 1);
    for (const cpu of cpus)
      (mask[Math.floor(cpu / BITS_PER_WORD)] as bigint) |= 1n << BigInt(cpu % BITS_PER_WORD);
    return setAffinity(threadId, mask.byteLength, mask) === 0;
  };
}

/** Null without the optional package koffi, or on a system other than Linux. */
export function loadConfine(): Promise<Confine | null> {
  return throughFfi().catch(() => null);
}
