import { afterAll } from "vitest";
import { Load, type LoadOptions } from "../../src/driver/load.js";
import { ThreadPool } from "../../src/driver/threads.js";
import type { Endpoint } from "../../src/model/engine.js";
import type { Client, Statement, Stream } from "../../src/model/statement.js";
import type { TestStep } from "../../src/model/step.js";

const threads = new ThreadPool();
afterAll(() => threads.close());

export function statement(sql: Statement["sql"], rest: Partial<Statement> = {}): Statement {
  return {
    label: "s",
    kind: "query",
    sql,
    protocol: "literal",
    ops: 1,
    rows: { min: 0, max: Infinity },
    ...rest,
  };
}

export function stream(statements: Statement[], rest: Partial<Stream> = {}): Stream {
  return { of: "ops", headline: true, iteration: [[statements]], ...rest };
}

export function stepOf(clients: Client[], seconds: number | null = null): TestStep {
  return { kind: "test", label: "test", measured: true, clients, warmupSeconds: 0, seconds };
}

/** Runs a step's clients on one thread, for its time or else to their limits. */
export async function drive(endpoint: Endpoint, step: TestStep, options: Partial<LoadOptions> = {}) {
  const load = new Load(threads.forClients(1), {
    endpoint,
    step,
    seed: "1",
    timeoutSeconds: 60,
    onHung() {},
    ...options,
  });
  try {
    await load.open();
    if (step.warmupSeconds > 0) await load.warm(step.warmupSeconds, null);
    await load.measure(step.seconds ?? 3600);
    return { ...(await load.collect()), seconds: load.seconds, iterations: load.iterations };
  } finally {
    await load.close();
  }
}
