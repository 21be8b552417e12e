import { performance } from "node:perf_hooks";

const OFFSET_MS = Number(process.hrtime.bigint() / 1000n) / 1000 - performance.now();

/** Monotonic milliseconds that mean the same in every thread. */
export function clock(): number {
  return performance.now() + OFFSET_MS;
}
