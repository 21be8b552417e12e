import type { Command } from "commander";
import { CATALOGUE } from "../api/catalogue.js";
import { readChoice } from "../experiment/index.js";
import { serversAtHand } from "../installs/index.js";
import type { Suite } from "../model/suite.js";
import { columns, print } from "./terminal.js";

function describeSuite(suite: Suite): string {
  const tests = suite.tests(suite.presets[0].options);
  const testRows = (byDefault: boolean): string[][] =>
    tests.filter((test) => test.byDefault === byDefault).map((test) => [test.name, test.description]);
  const sections: [string, string[][]][] = [
    ["Presets (the first is the default)", suite.presets.map((preset) => [preset.name, preset.summary])],
    ["Options", suite.options.map((option) => [`--${option.key}`, option.help])],
    ["Tests", testRows(true)],
    ["Tests that run only if --tests names them", testRows(false)],
  ];
  const filled = sections.filter(([, rows]) => rows.length > 0);
  return [
    `Suite ${suite.name}: ${suite.summary}`,
    ...filled.map(([title, rows]) => `${title}:\n${columns(rows)}`),
  ].join("\n\n");
}

async function describeServers(): Promise<string> {
  const rows = (await serversAtHand()).map(({ argument, source }) => [argument, source]);
  const others = "Other versions of Postgres and MySQL are fetched when a run names them.";
  return rows.length === 0
    ? `No server is on this machine yet. ${others}`
    : `Servers on this machine:\n${columns(rows)}\n\n${others}`;
}

async function list(name: string | undefined): Promise<void> {
  const chosen =
    name === undefined
      ? undefined
      : readChoice(
          name,
          "suite",
          CATALOGUE.suites.map((suite) => suite.name),
        );
  const suites = CATALOGUE.suites.filter((suite) => chosen === undefined || suite.name === chosen);
  const servers = chosen === undefined ? [await describeServers()] : [];
  return print([...suites.map(describeSuite), ...servers].join("\n\n\n"));
}

export function addListCommand(program: Command): void {
  program
    .command("list")
    .description("show the suites with their presets, options and tests, and the servers at hand")
    .argument("[suite]", "only this suite")
    .action(list);
}
