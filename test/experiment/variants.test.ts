import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { serverArgument } from "../../src/experiment/index.js";
import { fromFile, fromFlags, problemsOf } from "./support.js";

const variantsOf = (...servers: string[]) => fromFlags({}, servers).experiment.variants;
const valuesOf = (variant) => variant.settings.map(({ name, value }) => [name, value]);

test("a server is a version or a prefix, which may hold a plus", () => {
  expect(variantsOf("PG@17", "postgres@17.6", "pg@./pg+patch+jit=off").map(({ server }) => server)).toEqual([
    { kind: "release", engine: "postgres", version: "17" },
    { kind: "release", engine: "postgres", version: "17.6" },
    { kind: "prefix", engine: "postgres", prefix: resolve("pg+patch") },
  ]);
});

test("values may hold plus, equals and commas, and read back from the argument that repeats them", () => {
  const [variant] = variantsOf("pg@18+TimeZone=Etc/GMT+1+a.b=x=1,y=2+c.d='p+q=it''s'+e.f=");
  const expected = [
    ["timezone", "Etc/GMT+1"],
    ["a.b", "x=1,y=2"],
    ["c.d", "p+q=it's"],
    ["e.f", ""],
  ];
  expect(valuesOf(variant)).toEqual(expected);
  expect(valuesOf(variantsOf(serverArgument(variant))[0])).toEqual(expected);
});

test("a repeated name gets the next free number", () => {
  expect(variantsOf("pg@18", "pg@18", "pg@18").map(({ name }) => name)).toEqual([
    "pg@18",
    "pg@18#2",
    "pg@18#3",
  ]);
  const toml = `variant = [${["a", "a", "a#2"].map((name) => `{ name = "${name}", server = "pg@18" }`)}]`;
  expect(fromFile(toml).experiment.variants.map(({ name }) => name)).toEqual(["a", "a#3", "a#2"]);
});

test("a sweep of several settings gives every combination", () => {
  const { variants } = fromFile(
    '[[variant]]\nname = 17.10\nserver = "pg@./x"\nsweep = { a = [1, 2], b = [true, "x"] }',
  ).experiment;
  expect(variants.map(({ name }) => name)).toEqual([
    "17.10+a=1+b=on",
    "17.10+a=1+b=x",
    "17.10+a=2+b=on",
    "17.10+a=2+b=x",
  ]);
  expect(variants[3].sweep).toEqual({ a: "2", b: "x" });
  expect(valuesOf(variants[3])).toEqual([
    ["a", "2"],
    ["b", "x"],
  ]);
});

test("settings come as overlay, then shared, then own, each with its file and line", () => {
  const toml =
    '[settings]\njit = false\nauto_explain.sample_rate = 0.5\n[[variant]]\nserver = "pg@./x+jit=on"\nconfig = "c/o.conf"\nsettings = { __proto__ = 9007199254740993 }';
  const { folder, experiment } = fromFile(toml, {}, { "c/o.conf": "\njit = on" });
  const file = join(folder, "e.toml");
  expect(experiment.variants[0].server).toMatchObject({ prefix: join(folder, "x") });
  expect(experiment.variants[0].settings).toEqual([
    { name: "jit", value: "on", source: "overlay", file: join(folder, "c/o.conf"), line: 2 },
    { name: "jit", value: "off", source: "experiment", file, line: 2 },
    { name: "auto_explain.sample_rate", value: "0.5", source: "experiment", file, line: 3 },
    { name: "jit", value: "on", source: "variant", file, line: 5 },
    { name: "__proto__", value: "9007199254740993", source: "variant", file, line: 7 },
  ]);
});

test("a file without variants takes its servers from the command line, and one with variants does not", () => {
  const servers = { variant: ["pg@18"] };
  expect(valuesOf(fromFile("[settings]\njit = true", servers).experiment.variants[0])).toEqual([
    ["jit", "on"],
  ]);
  expect(problemsOf(() => fromFile('variant = ["pg@17"]', servers))[0]).toContain("not both");
});

test.each([
  ["pg17", 'Did you mean "pg@17"'],
  ["17", 'Did you mean "pg@17"'],
  ["postgers@17", 'Did you mean "postgres@17"'],
  ["/usr/lib/pg", 'Did you mean "pg@/usr/lib/pg"'],
  ["pg@", "names no version"],
  ["pg@18+jit", "+name=value"],
  ["pg@18+jit=on+JIT=off", "sets jit twice"],
  ["pg@18+include=x", "not a setting"],
  ["mysq@8.4", 'Did you mean "mysql@8.4"?'],
])("the server %j is refused", (server, message) => {
  expect(problemsOf(() => variantsOf(server))).toEqual([expect.stringContaining(message)]);
});

test.each([
  ['build = { sorce = "x" }', /^e\.toml:2: sorce: .*Did you mean "source"/],
  ['name = "a"', /^e\.toml:1: .*no server/],
  ['server = "pg@18"\nconfig = "none.conf"', /^e\.toml:3: config: .*does not exist/],
  ['server = "pg@18"\nsweep = { a = [] }', /^e\.toml:3: .*list of values/],
  [
    `server = "pg@18"\n[variant.sweep]\n${[..."abcdefghijkl"].map((key) => `${key} = [1,2,3,4,5,6]`).join("\n")}`,
    /at most 64 variants/,
  ],
])("a faulty variant is refused (%#)", (lines, message) => {
  expect(problemsOf(() => fromFile(`[[variant]]\n${lines}`))).toEqual([expect.stringMatching(message)]);
});
