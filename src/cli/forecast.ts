import type { Forecast } from "../model/event.js";
import type { Experiment } from "../model/experiment.js";
import { plannedRounds, shardName } from "../model/shard.js";
import { formatBytes, formatSeconds, plural } from "../model/units.js";
import { shortPath } from "./terminal.js";

function describeDisk({ variants }: Experiment, forecast: Forecast): string {
  const here = `up to ${formatBytes(forecast.diskBytes)} of ${formatBytes(forecast.freeDiskBytes)} free in ${shortPath(forecast.dataDir)}`;
  const there = `about ${formatBytes(forecast.dataBytes)} of tables for each URL, on a disk that rqps cannot check`;
  return [...new Set(variants.map(({ server }) => (server.kind === "url" ? there : here)))].join("; ");
}

/** What is about to be measured, and what it will take. */
export function describeForecast(experiment: Experiment, forecast: Forecast): string {
  const { suite, preset, tests, clients, rows, durationSeconds, rounds, budgetSeconds, seed } = experiment;
  const clientCounts =
    clients.length === 1 ? plural(clients[0] ?? 0, "client") : `${clients.join(", ")} clients`;
  const share = experiment.shard
    ? `shard ${shardName(experiment.shard)} with ${plannedRounds(experiment).length} of `
    : "";
  const planned = `about ${formatSeconds(forecast.seconds)}`;
  const time = budgetSeconds
    ? `up to ${formatSeconds(budgetSeconds)}; the first ${plural(rounds, "round")} would take ${planned}`
    : planned;
  return [
    `Variants: ${experiment.variants.map((variant) => variant.name).join(", ")}`,
    `Suite:    ${suite} (${preset}), ${plural(tests.length, "test")}, ${clientCounts}${rows > 0 ? `, ${plural(rows, "row")} a table` : ""}`,
    `Method:   ${share}${plural(rounds, "round")}${budgetSeconds ? ", then more as needed" : ""}, ${durationSeconds} s a test, ${forecast.schedule}, seed ${seed}`,
    `Time:     ${time}`,
    `Disk:     ${describeDisk(experiment, forecast)}`,
  ].join("\n");
}
