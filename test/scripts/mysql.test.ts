import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { execa } from "execa";
import { beforeAll, expect, it } from "vitest";
import { rqps } from "../support/cli.js";
import { scratchFolder, startServer } from "../support/server.js";

const folder = scratchFolder();
const SHOP = [
  "CREATE DATABASE shop",
  "USE shop",
  "CREATE TABLE orders (id int PRIMARY KEY, customer int, note varchar(40), scan blob)",
  "INSERT INTO orders SELECT seq, seq % 50, concat('zqé''s; ', seq), x'00ff0d0a5c' FROM seq_1_to_2000",
  "CREATE DEFINER = app@'%' VIEW recent AS SELECT * FROM shop.orders",
  "CREATE DEFINER = app@'%' FUNCTION twice(n int) RETURNS int DETERMINISTIC BEGIN SET n = 2 * n; RETURN n; END",
  "CREATE EVENT tidy ON SCHEDULE EVERY 1 SECOND DO DELETE FROM orders",
];
const FILES = {
  "index.sql": "CREATE INDEX by_customer ON orders (customer);",
  // A statement that returns no row fails its \gset.
  "find.sql": `\\set c random(0, 49)
    SELECT twice(count(*)) AS n FROM recent WHERE customer = :c AND scan = x'00ff0d0a5c' AND note LIKE "zqé\\'s;%" HAVING n = 80 \\gset
    # it's a comment; not a statement
    UPDATE \`orders\` SET customer = :c WHERE id = :c + 50;`,
  // It divides by zero unless the value is read right.
  "rewrite.sql": "SELECT 7 AS n \\gset\n\\set one 1 / (1 - least(1, abs(:n - 7)))\nDO 0;",
  "twice.sql": "INSERT INTO orders SELECT * FROM orders WHERE id = 1777;",
};

beforeAll(async () => {
  const server = await startServer("mariadb@10.11");
  await server.execute(["CREATE USER app", "GRANT ALL ON *.* TO app", ...SHOP]);
  const { host, port, user, password } = server.endpoint;
  const args = ["--no-defaults", "-h", host, "-P", `${port}`, "-u", user, "--routines", "--events", "shop"];
  const { stdout } = await execa("mariadb-dump", args, {
    env: { MYSQL_PWD: password },
    encoding: "buffer",
    stripFinalNewline: false,
  });
  await server.stop();
  writeFileSync(join(folder, "shop.sql.gz"), gzipSync(stdout));
  writeFileSync(join(folder, "cut.sql"), stdout.subarray(0, stdout.length / 2));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);
});

function run(words: string) {
  return rqps(
    folder,
    `run ${words} --script find.sql --rounds 2 --duration 50ms --no-inspect --format json`.split(" "),
  );
}

it("restores a dump on both servers, with a variant's own set-up and script", async () => {
  const variants = "mysql@8.4 mariadb@10.11+setup=index.sql mariadb@10.11+script=rewrite.sql";
  const { stdout, stderr, exitCode } = await run(
    `${variants} --setup shop.sql.gz --protocol prepared --out run`,
  );
  expect(exitCode, stderr + stdout).toBe(0);
  const { results } = JSON.parse(stdout);
  const whole = results.filter(({ test }) => test === "find");
  expect(whole.map(({ rounds, errors }) => [rounds, errors])).toEqual([
    [2, 0],
    [2, 0],
    [2, 0],
  ]);
  const stored = readdirSync(join(folder, "run"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"))
    .join();
  expect(stored).not.toContain("1777;");
  expect(stored).toContain("by_customer");
}, 400_000);

it("names the line that fails, and hides its value", async () => {
  const { stderr, exitCode } = await run("mariadb@10.11 --setup shop.sql.gz --setup twice.sql");
  expect(stderr).toContain("twice.sql:1: Duplicate entry '***' for key 'PRIMARY'");
  expect(exitCode).toBe(2);
});

it("refuses a dump that is cut short", async () => {
  const { stderr, exitCode } = await run("mariadb@10.11 --setup cut.sql");
  expect(stderr).toContain("Is the file cut short?");
  expect(exitCode).toBe(2);
});
