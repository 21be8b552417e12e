// How much the ratio of identical servers moves from one comparison to the next: by rqps, and by sysbench.
import { execa } from "execa";
import { estimateMean } from "../../dist/analysis/statistics.js";
import { onStage, type Stage } from "../stage.js";
import { inTurn, type Part, percent, section, tally } from "./part.js";
import { asFlags, milliseconds, realRun, TWINS } from "./real-run.js";

const ROWS = 20_000;

async function sysbench({ server }: Stage, ...words: string[]): Promise<string> {
  const { host, port, user, database: db, password } = server.endpoint;
  const login = Object.entries({ host, port, user, db }).map(([key, value]) => `--pgsql-${key}=${value}`);
  const test = ["oltp_point_select", "--db-driver=pgsql", `--table-size=${ROWS}`, "--rand-type=uniform"];
  const env = { PGPASSWORD: password, PGSSLMODE: "disable", LC_ALL: "C" };
  return (await execa("sysbench", [...test, ...login, ...words], { env })).stdout;
}

async function sysbenchRate(stage: Stage, seconds: number): Promise<number> {
  const output = await sysbench(stage, `--time=${seconds}`, "run");
  const rate = /queries: +\d+ +\(([\d.]+) per sec/.exec(output)?.[1];
  if (rate === undefined) throw new Error(`sysbench gave no rate:\n${output}`);
  return Number(rate);
}

function spreadOf(ratios: number[]): number {
  return estimateMean(ratios.map(Math.log)).spread ?? Number.NaN;
}

export const spreadAgainstSysbench: Part = async ({ runs, scale }) => {
  const flags = { tests: "point-query", rows: ROWS, duration: milliseconds(0.3 * scale), rounds: 8 };
  const turns: { rqps: number; sysbench: number; seconds: number }[] = [];
  await onStage((first) =>
    onStage(async (second) => {
      for (const stage of [first, second]) {
        await sysbench(stage, "prepare");
        await stage.server.settle(["sbtest1"]);
        await sysbenchRate(stage, 1);
      }
      // The tools alternate, so that both meet the machine's good and bad minutes.
      await inTurn(runs ?? 14, async () => {
        const { comparisons, seconds } = await realRun({ variants: TWINS, ...flags });
        const each = Math.ceil(seconds / 2);
        const baseline = await sysbenchRate(first, each);
        const ratio = (await sysbenchRate(second, each)) / baseline;
        console.error(`sysbench: ${ratio.toFixed(3)}, ${2 * each} s`);
        turns.push({ rqps: comparisons[0].estimate, sysbench: ratio, seconds });
      });
    }),
  );
  const [ours, theirs] = [turns.map((turn) => turn.rqps), turns.map((turn) => turn.sysbench)];
  const row = (tool: string, ratios: number[]): string[] => [
    tool,
    percent(spreadOf(ratios), 2),
    `${Math.min(...ratios).toFixed(3)} to ${Math.max(...ratios).toFixed(3)}`,
    tally(ratios, (ratio) => Math.abs(ratio - 1) > 0.03),
  ];
  const seconds = estimateMean(turns.map((turn) => turn.seconds)).centre.toFixed(0);
  const factor = (spreadOf(theirs) / spreadOf(ours)).toFixed(1);
  return section(
    "Spread against sysbench",
    `${turns.length} comparisons of identical servers by each tool, of about ${seconds} s each. rqps ran with ${asFlags(flags)}. sysbench's spread is ${factor} times that of rqps. Target: at least 5.`,
    [
      ["Tool", "Standard deviation of the ratio", "Range", "Beyond ±3%"],
      row("sysbench, one server and then the other", theirs),
      row("rqps", ours),
    ],
  );
};
