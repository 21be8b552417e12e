import type { ToolResult } from "./result.js";
import { numberIn, RATE_LIMITED, type Tool } from "./tool-output.js";

export const pgbench: Tool = {
  name: "pgbench",
  signature: /^[ \t]*(pgbench[ :]|transaction type: )/m,
  start: /^\s*transaction type: /,
  failure: /\bclient \d+ (script \d+ )?aborted|Run was aborted/i,
  read,
};

/** Before version 14 there are two lines, and the one without connection time matches today's. */
const TPS = /^[ \t]*tps = ([\d.]+) \((?:without initial|excluding connections|including reconnection)/gm;

function read(report: string): Omit<ToolResult, "line"> | string {
  if (report.includes("rate limit schedule lag")) return RATE_LIMITED;
  const rates = [...report.matchAll(TPS)].map((match) => Number(match[1]));
  const [rate] = rates;
  const clients = numberIn(report, /number of clients: (\d+)/);
  const done = numberIn(report, /actually processed: (\d+)/);
  if (rate === undefined || rates.length > 1 || clients === null || done === null) {
    return 'is incomplete. Keep every line from "transaction type" to "tps =".';
  }
  const failed = numberIn(report, /number of failed transactions: (\d+)/) ?? 0;
  if (done + failed < (numberIn(report, /actually processed: \d+\/(\d+)/) ?? 0)) {
    return "was aborted before its last transaction, so its rate is wrong. Remove it.";
  }
  if (!rate || !clients) return "did no work. Remove it.";
  const setup = report.match(/(scaling factor|query mode): \w+|including reconnection times/g) ?? [];
  return {
    test: nameOf(report),
    clients,
    rate,
    unit: "transactions",
    ops: done,
    transactions: { failed, done },
    setup: setup.join(", "),
  };
}

function nameOf(report: string): string {
  const pattern = report.includes("type: multiple scripts")
    ? /SQL script \d+: (.*)/g
    : /transaction type: (.*)/g;
  const scripts = [...report.matchAll(pattern)].map(([, script = ""]) =>
    script
      .trim()
      .replace(/^<builtin: (.*)>$/, "$1")
      .replace(/^TPC-B \(sort of\)$/, "tpcb-like")
      .replace(/^.*[/\\]/, "")
      .replace(/[\s\p{Cc}]+/gu, "-"),
  );
  return `pgbench-${scripts.join("+")}`;
}
