import type { ToolResult } from "./result.js";
import { numberIn, RATE_LIMITED, type Tool } from "./tool-output.js";

/** Alexey Kopytov's sysbench, from version 1.0. */
export const sysbench: Tool = {
  name: "sysbench",
  signature: /^[ \t]*(sysbench \d|Number of threads: \d|SQL statistics:)/m,
  start: /^\s*Number of threads: \d/,
  failure: /^\s*FATAL: /,
  read,
};

function read(report: string): Omit<ToolResult, "line"> | string {
  if (report.includes("Target transaction rate:")) return RATE_LIMITED;
  // Checkpoints each reset the counts, and a second report may have lost its first lines.
  if (report.split("SQL statistics:").length > 2) {
    return 'has several "SQL statistics". Keep every run\'s whole output, and run without --report-checkpoints.';
  }
  const clients = numberIn(report, /Number of threads: (\d+)/);
  const ops = numberIn(report, /^[ \t]*queries:\s+(\d+)/m);
  const rate = numberIn(report, /^[ \t]*queries:\s+\d+\s+\(([\d.]+) per sec/m);
  const done = numberIn(report, /^[ \t]*transactions:\s+(\d+)/m);
  if (ops === null || rate === null || done === null) {
    return 'has no "queries:" line. Import the whole output of a database test, from sysbench 1.0 or later.';
  }
  if (!clients || !rate || !done) return "did no work. Remove it.";
  const failed = numberIn(report, /ignored errors:\s+(\d+)/) ?? 0;
  const test = nameOf(report, Math.round(ops / done));
  return { test, clients, rate, unit: "statements", ops, transactions: { failed, done }, setup: "" };
}

/** The output does not name the script, so the shape of a transaction stands for it. */
function nameOf(report: string, statements: number): string {
  const reads = numberIn(report, /^[ \t]*read:\s+(\d+)/m);
  const writes = numberIn(report, /^[ \t]*write:\s+(\d+)/m);
  if (!reads) return `sysbench-write-only-${statements}`;
  return `sysbench-${writes ? "read-write" : "read-only"}-${statements}`;
}
