import { writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import type { Stage, Turn } from "./stage.js";

/** One statement, in the terms of both peers. */
export interface PeerStatement {
  /** With a `?` for each parameter. */
  sql: string;
  rows: number;
  /** Each parameter is a fresh uniform key, or the first key plus a number. */
  parameters: ("key" | number)[];
}

/** Runs a tool, and returns its output with the CPU seconds that the shell's `times` gives for it. */
async function timed(
  { server }: Stage,
  program: string,
  args: string[],
): Promise<{ output: string; cpuSeconds: number }> {
  const env = { PGPASSWORD: server.endpoint.password, PGSSLMODE: "disable", LC_ALL: "C" };
  const { stdout } = await execa("bash", ["-c", '"$@" && times', "bash", program, ...args], { env });
  const times = [...(stdout.split("\n").at(-1) ?? "").matchAll(/(\d+)m([\d.]+)s/g)];
  return {
    output: stdout,
    cpuSeconds: times.reduce((sum, [, minutes, seconds]) => sum + 60 * Number(minutes) + Number(seconds), 0),
  };
}

function numberIn(output: string, pattern: RegExp): number {
  const found = pattern.exec(output)?.[1];
  if (found === undefined) throw new Error(`No match for ${pattern} in:\n${output}`);
  return Number(found);
}

export function pgbenchScript({ sql, rows, parameters }: PeerStatement): string {
  const sets = parameters.map(
    (value, index) => `\\set p${index} ${value === "key" ? `random(1, ${rows})` : `:p0 + ${value}`}`,
  );
  let position = 0;
  return `${sets.join("\n")}\n${sql.replaceAll("?", () => `:p${position++}`)};\n`;
}

export async function pgbenchTurn(
  stage: Stage,
  statement: PeerStatement,
  clients: number,
  seconds: number,
): Promise<Turn> {
  const { host, port, user, database } = stage.server.endpoint;
  const script = join(stage.folder, "pgbench.sql");
  await writeFile(script, pgbenchScript(statement));
  const threads = Math.min(clients, availableParallelism());
  const options = `-n -M prepared -c ${clients} -j ${threads} -T ${seconds} -h ${host} -p ${port} -U ${user}`;
  const pgbench = join(stage.install.binDir, "pgbench");
  const { output, cpuSeconds } = await timed(stage, pgbench, [...options.split(" "), "-f", script, database]);
  return {
    rate: numberIn(output, /tps = ([\d.]+)/),
    cpuUsPerOp: (cpuSeconds * 1e6) / numberIn(output, /actually processed: (\d+)/),
  };
}

function sysbenchScript({ sql, rows, parameters }: PeerStatement): string {
  const draws = parameters.map((value, index) =>
    value === "key"
      ? `key = sysbench.rand.uniform(1, ${rows}) p[${index + 1}]:set(key)`
      : `p[${index + 1}]:set(key + ${value})`,
  );
  return `
function thread_init()
  connection = sysbench.sql.driver():connect()
  statement = connection:prepare("${sql}")
  p = {}
  for i = 1, ${parameters.length} do p[i] = statement:bind_create(sysbench.sql.type.INT) end
  statement:bind_param(unpack(p))
end
function event()
  local key
  ${draws.join("\n  ")}
  statement:execute()
end
`;
}

export async function sysbenchTurn(
  stage: Stage,
  statement: PeerStatement,
  clients: number,
  seconds: number,
): Promise<Turn> {
  const { host, port, user, database } = stage.server.endpoint;
  const script = join(stage.folder, "sysbench.lua");
  await writeFile(script, sysbenchScript(statement));
  const login = Object.entries({ host, port, user, db: database }).map(
    ([key, value]) => `--pgsql-${key}=${value}`,
  );
  const args = [script, "--db-driver=pgsql", ...login, `--threads=${clients}`, `--time=${seconds}`, "run"];
  const { output, cpuSeconds } = await timed(stage, "sysbench", args);
  return {
    rate: numberIn(output, /queries: +\d+ +\(([\d.]+) per sec/),
    cpuUsPerOp: (cpuSeconds * 1e6) / numberIn(output, /queries: +(\d+)/),
  };
}
