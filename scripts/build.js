import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";

const { resolve } = createRequire(import.meta.url);
const preactLicence = readFileSync(join(dirname(resolve("preact/package.json")), "LICENSE"), "utf8");

rmSync("dist", { recursive: true, force: true });
// The script and the style sheet that every HTML report embeds.
buildSync({
  entryPoints: ["src/report/html/page/main.tsx", "src/report/html/page/style.css"],
  outdir: "dist/report/html/page",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  banner: { js: `/*! Includes Preact.\n${preactLicence}*/` },
});
// Types are the job of `npm run typecheck`, so that installing is quick.
execFileSync(process.execPath, [resolve("typescript/bin/tsc"), "--noCheck"], { stdio: "inherit" });
chmodSync("dist/cli/main.js", 0o755);
