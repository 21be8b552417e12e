import type { Command } from "commander";
import { cacheDirectory, clearCache, listCache } from "../installs/index.js";
import { formatBytes } from "../model/units.js";
import { columns, print } from "./terminal.js";

async function list(): Promise<void> {
  const entries = await listCache();
  if (entries.length === 0) return print(`${cacheDirectory()} holds no servers.`);
  const rows = entries.map(({ name, bytes }) => [name, formatBytes(bytes)]);
  const total = entries.reduce((sum, entry) => sum + entry.bytes, 0);
  return print(`${cacheDirectory()} holds ${formatBytes(total)}:\n${columns(rows)}`);
}

async function clear(names: string[]): Promise<void> {
  const removed = await clearCache(names);
  await print(removed.map((name) => `Removed ${name}`).join("\n") || "The cache holds no servers.");
}

export function addCacheCommand(program: Command): void {
  const cache = program
    .command("cache")
    .description("list or clear the server binaries that rqps has fetched");
  cache
    .command("list", { isDefault: true })
    .description("show them with their sizes (the default)")
    .action(list);
  cache
    .command("clear")
    .description("remove some, or all")
    .argument("[names...]", "as listed, or as pg@17 or pg@17.6")
    .action(clear);
}
