// Client CPU and rate of rqps, pgbench and sysbench, with the same SQL on one server.
import { rowsToLoad } from "../dist/driver/untimed.js";
import { ENGINES } from "../dist/engines/index.js";
import type { Choice, Client } from "../dist/model/statement.js";
import { micro } from "../dist/workloads/micro/index.js";
import { Shapes } from "../dist/workloads/micro/shapes.js";
import { times } from "../dist/workloads/shared.js";
import { type PeerStatement, pgbenchTurn, sysbenchTurn } from "./peers.js";
import { median, rqpsTurn, type Stage, type Turn } from "./stage.js";

const ROWS = 200_000;
/** The shortest that pgbench and sysbench take. Short turns cancel more of the machine's noise. */
const TURN_SECONDS = 1;
const CLIENT_COUNTS = [1, 8];

const shapes = new Shapes({ tables: ["sbtest1"], rows: ROWS, prepared: true, client: 0, clients: 1 });
const CASES: Record<string, Choice> = {
  "point read": shapes.points(1),
  "100-row range": shapes.range("simple", 100),
  "100-key list": shapes.list("c", "id", 100),
};

function forPeers(choice: Choice): PeerStatement {
  const parts = choice[0]?.[0]?.sql ?? [];
  return {
    sql: parts.map((part) => (typeof part === "string" ? part : "?")).join(""),
    rows: ROWS,
    parameters: parts.flatMap((part) =>
      typeof part === "string" ? [] : [part.kind === "remembered" ? part.offset : "key"],
    ),
  };
}

async function loadTable({ server }: Stage): Promise<void> {
  const workload = { ...micro.presets[0], suite: "micro", preset: "quick", tests: [], tables: 1, rows: ROWS };
  for (const step of micro.plan(workload, ENGINES.postgres.dialect)) {
    if (step.kind === "sql") await server.execute(step.statements);
    if (step.kind === "load")
      await server.load(step.table, Object.keys(step.columns), rowsToLoad(step, "bench"));
    if (step.kind === "settle") await server.settle(step.tables);
  }
}

/** Each tool's turns. The order rotates, so that no tool always follows the same one. */
async function alternate(tools: (() => Promise<Turn>)[], repeats: number): Promise<Turn[][]> {
  const turns = tools.map((): Turn[] => []);
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (let offset = 0; offset < tools.length; offset++) {
      const index = (repeat + offset) % tools.length;
      turns[index]?.push(await (tools[index] as () => Promise<Turn>)());
    }
  }
  return turns;
}

function medianRatio(ours: Turn[], theirs: Turn[], key: keyof Turn): string {
  return median(ours.map((turn, index) => turn[key] / (theirs[index] as Turn)[key])).toFixed(2);
}

export async function benchClientCost(stage: Stage, repeats: number): Promise<void> {
  await loadTable(stage);
  console.log(
    "| Statement | Clients | rqps µs CPU | CPU ÷ pgbench | CPU ÷ sysbench | Rate ÷ pgbench | Rate ÷ sysbench |",
  );
  console.log("|---|--:|--:|--:|--:|--:|--:|");
  for (const [name, choice] of Object.entries(CASES)) {
    for (const count of CLIENT_COUNTS) {
      const clients = times(count, (): Client => [{ of: "ops", headline: true, iteration: [choice] }]);
      const rqps = (): Promise<Turn> => rqpsTurn(stage, clients, TURN_SECONDS);
      const peers = [pgbenchTurn, sysbenchTurn].map(
        (peer) => () => peer(stage, forPeers(choice), count, TURN_SECONDS),
      );
      await rqps();
      const [ours = [], ...theirs] = await alternate([rqps, ...peers], repeats);
      const ratios = (["cpuUsPerOp", "rate"] as const).flatMap((key) =>
        theirs.map((peer) => medianRatio(ours, peer, key)),
      );
      const cpu = median(ours.map((turn) => turn.cpuUsPerOp)).toFixed(1);
      console.log(`| ${[name, count, cpu, ...ratios].join(" | ")} |`);
    }
  }
}
