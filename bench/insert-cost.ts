// Client CPU per row in the Insert Benchmark's first load.
import { ENGINES } from "../dist/engines/index.js";
import { insert } from "../dist/workloads/insert/index.js";
import { median, rqpsTurn, type Stage } from "./stage.js";

const ROWS = 200_000;
const LONGEST_SECONDS = 60;

export async function benchInsertCost(stage: Stage, repeats: number): Promise<void> {
  const workload = {
    ...insert.presets[0],
    suite: "insert",
    preset: "quick",
    tests: ["l.i0"],
    tables: 1,
    rows: ROWS,
  };
  const costs: number[] = [];
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const step of insert.plan(workload, ENGINES.postgres.dialect)) {
      if (step.kind === "sql") await stage.server.execute(step.statements);
      if (step.kind === "test") costs.push((await rqpsTurn(stage, step.clients, LONGEST_SECONDS)).cpuUsPerOp);
    }
  }
  console.log(
    `l.i0: ${median(costs).toFixed(2)} µs of client CPU per row (the first run: ${costs[0]?.toFixed(2)})`,
  );
}
