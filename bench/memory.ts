// The client's peak memory, at one size and at ten times that.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import type { Stage } from "./stage.js";

const COMMAND = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';
const RUNS = [
  "--suite insert --tests l.i0 --rows 200k",
  "--suite insert --tests l.i0 --rows 2M",
  "--tests point-query --duration 2s",
  "--tests point-query --duration 20s",
];

export async function benchMemory({ folder }: Stage): Promise<void> {
  console.log("| Run | Peak resident MB |\n|---|--:|");
  for (const [index, flags] of RUNS.entries()) {
    const args = [...`run pg@18 --rounds 1 ${flags} --out`.split(" "), join(folder, `memory-${index}`)];
    const { stdout } = await execa(process.execPath, ["--import", PRINT_PEAK, COMMAND, ...args]);
    console.log(`| \`${flags}\` | ${(Number(stdout.split("\n").at(-1)) / 1024).toFixed(0)} |`);
  }
}
