// Whether the suite's short, sliced default predicts what long runs of each server alone show.
import type { ExperimentOptions } from "../../dist/index.js";
import { type Part, section } from "./part.js";
import { asFlags, type Comparison, describe, milliseconds, realRun, SERVER } from "./real-run.js";

/** One with a small effect, and one with a large one. */
const SETTINGS = ["shared_buffers=16MB", "plan_cache_mode=force_custom_plan"];
const ALONE_SECONDS = 10;
const ALONE_ROUNDS = 12;
/** In place of the default budget. */
const SLICED_ROUNDS = 8;

export const ordersAgainstIsolated: Part = async ({ runs, scale }) => {
  // The seed picks the hot rows, so both runs have the same.
  const variants = [SERVER, ...SETTINGS.map((setting) => `${SERVER}+${setting}`)];
  const options: ExperimentOptions = { variants, suite: "orders", seed: 1 };
  const long = {
    schedule: "isolated",
    duration: milliseconds(ALONE_SECONDS * scale),
    rounds: runs ?? ALONE_ROUNDS,
  } as const;
  const truths = (await realRun({ ...options, ...long })).comparisons;
  const { comparisons } = await realRun({ ...options, rounds: SLICED_ROUNDS });
  const rows = comparisons.map((found, index) => {
    const alone = truths[index] as Comparison;
    const meet = found.low <= alone.high && alone.low <= found.high;
    return [
      `\`${SETTINGS[index]}\``,
      describe(alone),
      `${describe(found)}, \`${found.verdict}\``,
      meet ? "yes" : "no",
    ];
  });
  return section(
    "Order entry against isolated runs",
    `\`--suite orders\`: ${SLICED_ROUNDS} rounds of the default run, and one with ${asFlags(long)}. The target is that the intervals meet.`,
    [["Setting", "Isolated", "Default", "Intervals meet"], ...rows],
  );
};
