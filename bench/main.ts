// npm run bench [-- --repeats N] [PART...]
import { parseArgs } from "node:util";
import { benchClientCost } from "./client-cost.js";
import { benchInsertCost } from "./insert-cost.js";
import { benchLoginCost } from "./login-cost.js";
import { benchMemory } from "./memory.js";
import { benchProbes } from "./probes.js";
import { benchScriptCost } from "./script-cost.js";
import { onStage, type Stage } from "./stage.js";

const PARTS: Record<string, (stage: Stage, repeats: number) => Promise<void>> = {
  client: benchClientCost,
  insert: benchInsertCost,
  login: benchLoginCost,
  script: benchScriptCost,
  probes: benchProbes,
  memory: benchMemory,
};

const { values, positionals } = parseArgs({
  options: { repeats: { type: "string", default: "7" } },
  allowPositionals: true,
});
const parts = (positionals.length > 0 ? positionals : Object.keys(PARTS)).map((name) => {
  const part = PARTS[name];
  if (!part) throw new Error(`There is no part "${name}". Choose from: ${Object.keys(PARTS).join(", ")}`);
  return part;
});

await onStage(async (stage) => {
  console.log(
    `Postgres ${stage.install.version}, Node ${process.versions.node}; medians of ${values.repeats} repeats\n`,
  );
  for (const part of parts) {
    await part(stage, Number(values.repeats));
    console.log();
  }
});
