import { defineConfig } from "vitest/config";

/** `npm run test:slow` runs the tests that compile Postgres or start Slurm. */
export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === "slow" ? "test/slow/**/*.test.ts" : "test/**/*.test.ts"],
    exclude: mode === "slow" ? [] : ["test/slow/**"],
    testTimeout: 180_000,
    hookTimeout: 300_000,
    maxWorkers: mode === "slow" ? 1 : 2,
  },
}));
