import { MB } from "../../common/units.js";
import type { Suite } from "../../model/suite.js";
import { singleUserProblems } from "../shared.js";
import { describeForms } from "./feature.js";
import { GROUPS } from "./groups/index.js";
import { planFeatures } from "./plan.js";

export const features: Suite = {
  name: "features",
  summary:
    "Short tests of the server's parts: joins, sorts, planning, indexes, types, triggers, COPY and more",
  options: [],
  presets: [
    {
      name: "quick",
      summary: "Small tables in memory: up to 10 minutes for two variants",
      published: false,
      clients: [1],
      tables: null,
      rows: null,
      durationSeconds: 0.05,
      rounds: 8,
      budgetSeconds: 585,
      // Among so many tests, a change that stopped at 5 rounds would have an interval such as 1.3 to 65.
      firstRounds: 8,
      schedule: "auto",
      timeoutSeconds: 600,
      options: {},
    },
  ],

  tests: () =>
    GROUPS.flatMap(({ name: group, features }) => features.map((feature) => ({ group, feature }))).map(
      ({ group, feature }, order) => ({
        ...{ name: feature.name, label: feature.name, group, order },
        description: `${feature.does} (${describeForms(feature)})`,
        unit: "iterations",
        headline: null,
        byDefault: true,
      }),
    ),

  problems: singleUserProblems,

  // Most of the bytes are for the rows that tests add, so that they evict no other test's pages.
  needs: () => ({ dataBytes: 64 * MB, connections: 1, untimedSeconds: 1, durable: false, tuning: "plain" }),

  plan: planFeatures,
};
