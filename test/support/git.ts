import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const IDENTITY = [
  "-c",
  "user.name=rqps tests",
  "-c",
  "user.email=tests@rqps.invalid",
  "-c",
  "commit.gpgsign=false",
];

export function git(folder: string, ...args: string[]): string {
  return execFileSync("git", ["-C", folder, ...IDENTITY, ...args], {
    encoding: "utf8",
    stdio: "pipe",
  }).trim();
}

export function commitAll(folder: string, subject: string): string {
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--allow-empty", "-m", subject);
  return git(folder, "rev-parse", "HEAD");
}

export function replaceIn(folder: string, path: string, from: string, to: string): void {
  const text = readFileSync(join(folder, path), "utf8");
  if (!text.includes(from)) throw new Error(`${path} does not hold ${from}`);
  writeFileSync(
    join(folder, path),
    text.replace(from, () => to),
  );
}
