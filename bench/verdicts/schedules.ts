// Identical variants cannot show whether slicing distorts, so this measures real effects both ways.
import type { ExperimentOptions } from "../../dist/index.js";
import { type Part, section } from "./part.js";
import { type Bounds, describe, milliseconds, type Outcome, realRun, SERVER } from "./real-run.js";

interface Effect {
  name: string;
  seconds: number;
  options: ExperimentOptions;
}

const EAGER_BACKGROUND = {
  autovacuum_naptime: "1s",
  autovacuum_vacuum_scale_factor: 0,
  autovacuum_analyze_scale_factor: 0,
  autovacuum_vacuum_cost_delay: 0,
  min_wal_size: "32MB",
  max_wal_size: "32MB",
  checkpoint_completion_target: 0,
};

const EFFECTS: Effect[] = [
  {
    name: "CPU: `hot-points`, Postgres 18 against 16",
    seconds: 0.5,
    options: { variants: ["pg@16", SERVER], tests: "hot-points" },
  },
  {
    name: "Foreground writes: `update-index` with `synchronous_commit=on`",
    seconds: 0.5,
    options: { variants: [SERVER, `${SERVER}+synchronous_commit=on`], tests: "update-index" },
  },
  {
    name: "Background writes: `update-index`, 2 clients, with constant vacuums and checkpoints",
    seconds: 2.5,
    options: {
      variants: [SERVER, { server: SERVER, name: "eager", settings: EAGER_BACKGROUND }],
      tests: "update-index",
      clients: 2,
    },
  },
];

function logHalfWidth({ estimate, high }: Bounds): number {
  return Math.log(high / estimate);
}

function cell({ comparisons: [one], warnings }: Outcome): string {
  const spill = warnings.includes("background-spill") ? ", widened for spill" : "";
  return `${describe(one)}, \`${one.verdict}\`${spill}`;
}

export const schedules: Part = async ({ runs, scale }) => {
  const rounds = Math.max(3, runs ?? 20);
  const rows = [];
  for (const { name, seconds, options } of EFFECTS) {
    const common = { ...options, rounds, duration: milliseconds(seconds * scale) };
    const sliced = await realRun({ ...common, schedule: "sliced" });
    const isolated = await realRun({ ...common, schedule: "isolated" });
    const [a, b] = [sliced.comparisons[0], isolated.comparisons[0]];
    const estimate = a.estimate / b.estimate;
    const factor = Math.exp(Math.hypot(logHalfWidth(a), logHalfWidth(b)));
    const quotient = { estimate, low: estimate / factor, high: estimate * factor };
    const overlap = a.low <= b.high && b.low <= a.high;
    rows.push([
      `${name}, ${seconds * scale} s`,
      cell(sliced),
      cell(isolated),
      describe(quotient),
      overlap ? "yes" : "no",
    ]);
  }
  return section(
    "Sliced against isolated",
    `${rounds} rounds under each schedule. Target: the two agree within their intervals.`,
    [["Effect", "Sliced", "Isolated", "Sliced ÷ isolated", "Intervals overlap"], ...rows],
  );
};
