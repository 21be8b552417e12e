import { mkdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { agreementChance } from "../../src/analysis/hosts.js";
import { analyse } from "../../src/analysis/index.js";
import { estimateMean } from "../../src/analysis/statistics.js";
import { readShard } from "../../src/experiment/shard.js";
import { plannedRounds, shardName } from "../../src/model/shard.js";
import { loadRun, saveRun } from "../../src/store/index.js";
import { mergeRuns } from "../../src/store/merge.js";
import { rqps } from "../support/cli.js";
import { folderWith } from "../support/folder.js";
import { syntheticRun } from "../support/synthetic-run.js";

const { manifest: MANIFEST } = syntheticRun({ tests: 2, rounds: 1 });
let made = 0;

/** A run or a shard as the runner would store it. Each is a measurement of its own. */
function part(
  name: string,
  { seed = 1, host = "a", effect = 1, speed = 1, rounds = 6, noise = 0.004, stopAfter = Infinity } = {},
) {
  const shard = name.includes("/") ? readShard(name) : undefined;
  const variants = [
    { name: "old", effect: speed },
    { name: "new", effect: effect * speed },
  ];
  const rates = syntheticRun({ tests: 2, rounds, noise, variants, imported: true, seed: ++made });
  const run = { ...rates, manifest: structuredClone(MANIFEST) };
  const numbers = plannedRounds({ rounds, shard }).slice(0, stopAfter);
  run.samples = run.samples.filter(({ round }) => numbers.includes(round));
  Object.assign(run.manifest, {
    startedAt: new Date(made * 1000).toISOString(),
    status: stopAfter === Infinity ? "complete" : "interrupted",
    experiment: { ...run.manifest.experiment, rounds, seed, ...(shard && { shard }) },
    machine: { ...run.manifest.machine, hostname: host },
    finishedRounds: numbers.map((round) => ({
      round,
      id: `${made}-${round}`,
      seed: `${seed}/${round}`,
      host,
      tests: null,
      seconds: 1,
      samples: 4,
    })),
  });
  return { folder: name.replace("/", "of"), run };
}

const seeds = ({ manifest }) => manifest.finishedRounds.map(({ round, seed }) => `${round}:${seed}`);
const warning = (run, wanted) => analyse(run).warnings.find(({ code }) => code === wanted)?.message;

test("shards in any order, with copies and retries among them, hold each round of the whole run once", () => {
  const cases = fc
    .integer({ min: 1, max: 5 })
    .chain((count) =>
      fc.tuple(
        fc.constant(count),
        fc.integer({ min: count, max: 9 }),
        fc.array(fc.nat(count - 1), { maxLength: 3 }),
      ),
    );
  fc.assert(
    fc.property(cases, ([count, rounds, extra]) => {
      const shard = (index) => part(shardName({ index: index + 1, count }), { rounds });
      const shards = Array.from({ length: count }, (_, index) => shard(index));
      const merged = mergeRuns([
        ...extra.map(shard),
        ...shards.toReversed(),
        ...extra.map((index) => shards[index]),
      ]);
      expect(seeds(merged)).toEqual(seeds(part("whole", { rounds }).run));
      expect([merged.samples.length, merged.manifest.status, analyse(merged).partial]).toEqual([
        4 * rounds,
        "complete",
        false,
      ]);
    }),
    { seed: 1, numRuns: 12 },
  );
});

test("shards that each drew their own seed merge, and keep their round numbers", () => {
  const merged = mergeRuns([part("2/2", { seed: 5, rounds: 4 }), part("1/2", { seed: 9, rounds: 4 })]);
  expect(seeds(merged)).toEqual(["1:9/1", "2:5/2", "3:9/3", "4:5/4"]);
  expect(analyse(merged).partial).toBe(false);
});

test("a later repeat adds its rounds, whatever its seed, and a copy or an earlier merge adds none", () => {
  const [monday, tuesday, again] = [part("mon"), part("tue", { seed: 2 }), part("again")];
  const both = { folder: "both", run: mergeRuns([monday, tuesday]) };
  const all = mergeRuns([both, monday, again, both]);
  expect(all.manifest.finishedRounds.map(({ round }) => round)).toEqual(plannedRounds({ rounds: 18 }));
  expect(analyse(all)).toMatchObject({ partial: false, results: Array(4).fill({ rounds: 18 }) });
  const rates = (...runs) => runs.flatMap(({ samples }) => samples.map(({ rate }) => rate)).sort();
  expect(rates(all)).toEqual(rates(monday.run, tuesday.run, again.run));
});

test("missing and unfinished shards are named, until they are merged in", () => {
  const short = mergeRuns([part("1/3"), part("3/3", { stopAfter: 1 })]);
  expect(warning(short, "missing-shards")).toContain(
    "short of 3 rounds: shard 2/3 is missing; shard 3/3 in 3of3 lacks 1 round",
  );
  expect(warning(short, "partial-run")).toContain("12 of 24 samples");
  const whole = mergeRuns([{ folder: "short", run: short }, part("2/3"), part("3/3")]);
  expect([seeds(whole), analyse(whole).warnings]).toEqual([seeds(part("whole").run), []]);
});

test("a broken round stays out, and a shard alone says what it is", () => {
  const { run } = part("1/2");
  expect(warning(run, "partial-run")).toContain("shard 1/2, with 3 of 6 rounds");
  run.samples.pop();
  expect(seeds(mergeRuns([{ folder: "cut", run }]))).toEqual(["1:1/1", "3:1/3"]);
});

const script = (path, sha256) => (manifest) => {
  manifest.experiment.options.script = [{ path, sha256 }];
};

test.each([
  [(m) => Object.assign(m.experiment, { rows: 5 }), "--rows is 200000 in 1of2, but 5 in 2of2"],
  [(m) => Object.assign(m.experiment.options, { prepared: false }), "--prepared is none in 1of2, but false"],
  [script("a.sql", "abc"), "--script is none in 1of2, but a file with SHA-256 abc"],
  [(m) => Object.assign(m, { schedule: "isolated" }), "the schedule is sliced in 1of2, but isolated"],
  [
    (m) => Object.assign(m.variants[1], { version: "9.1" }),
    /the version of variant "new" is .* but 9.1 in 2of2/,
  ],
  [
    (m) => Object.assign(m.variants[1], { name: "other" }),
    "the list of variants is new,old in 1of2, but old,other",
  ],
  [
    (m) => Object.assign(m.variants[0].build, { source: "abc123" }),
    'the build\'s source of variant "old" is none',
  ],
  [
    (m) => m.variants[0].settings.push({ name: "jit", value: "on", source: "variant" }),
    'the setting jit of variant "old" is none in 1of2, but on',
  ],
  [(m) => Object.assign(m, { experiment: null }), "2of2 was imported"],
])("runs that differ are refused with the difference: %#", (edit, message) => {
  const other = part("2/2");
  edit(other.run.manifest);
  expect(() => mergeRuns([part("1/2"), other])).toThrow(message);
});

test("paths may differ between hosts, sizes that rqps chose give a warning, and a budget's first look is kept", () => {
  const parts = [part("one", { rounds: 3 }), part("two")];
  for (const [index, { run }] of parts.entries()) {
    script(`/host${index}/a.sql`, "abc")(run.manifest);
    run.manifest.variants[0].settings = [{ name: "shared_buffers", value: `${index + 1}GB`, source: "base" }];
  }
  parts[0].run.manifest.experiment.budgetSeconds = 60;
  const merged = mergeRuns(parts.toReversed());
  expect(warning(merged, "sized-per-host")).toContain("2GB in two, but 1GB in one");
  expect(merged.manifest.experiment).toMatchObject({ rounds: 3, budgetSeconds: 60 });
});

test("the chance of agreement is that of a one-way analysis of variance", () => {
  // F is 27 with 2 and 6 degrees of freedom, whose tail is (1 + F/3)^-3.
  const groups = [
    [1, 2, 3],
    [4, 5, 6],
    [7, 8, 9],
  ];
  expect(agreementChance(groups.map(estimateMean))).toBeCloseTo(0.001, 8);
  expect(agreementChance([[1], [2]].map(estimateMean))).toBeNull();
});

test("hosts of unlike speed that agree on the ratio seldom get the warning", () => {
  const warned = Array.from({ length: 100 }, () =>
    warning(
      mergeRuns([part("1/2", { noise: 0.05 }), part("2/2", { noise: 0.05, host: "b", speed: 2 })]),
      "hosts-disagree",
    ),
  );
  expect(warned.filter(Boolean).length).toBeLessThanOrEqual(10);
});

test("every report of a merge shows the hosts, their rates and their disagreement", async () => {
  const folder = folderWith();
  const parts = [
    part("1/3", { rounds: 9, host: "node<1>" }),
    part("2/3", { rounds: 9, host: "node2", effect: 0.8, speed: 2 }),
  ];
  for (const { folder: name, run } of parts) await saveRun(join(folder, name), run);
  mkdirSync(join(folder, "3of3"));
  const merged = await rqps(folder, ["merge", "1of3", "2of3", "3of3", "--out", "all", "--format", "json"]);
  expect([merged.exitCode, merged.stderr]).toEqual([0, expect.stringContaining("shard 3/3 is missing")]);
  const { hosts, warnings } = JSON.parse(merged.stdout);
  expect(hosts).toMatchObject([
    { name: "node<1>", rounds: [1, 4, 7] },
    { name: "node2", rounds: [2, 5, 8] },
  ]);
  expect(hosts[1].results[0].rate / hosts[0].results[0].rate).toBeCloseTo(2, 0);
  expect(hosts.map(({ results }) => results[1].relative)).toEqual([
    expect.closeTo(1, 1),
    expect.closeTo(0.8, 1),
  ]);
  expect(warnings.find(({ code }) => code === "hosts-disagree").message).toMatch(
    /new is 0.\d+× on node2 but [\d.]+× on node<1>/,
  );

  const { render } = await import("../../dist/index.js");
  const run = await loadRun(join(folder, "all"));
  const rate = Math.round(hosts[1].results[0].rate).toLocaleString("en-US");
  for (const format of ["text", "markdown", "html"]) {
    const text = render(run, format);
    for (const words of ["Rates per host: old", rate, "ratios differ between hosts"])
      expect(text, format).toContain(words);
    expect(text.includes("node<1>"), format).toBe(format === "text");
  }
  const gated = await rqps(folder, ["merge", "1of3", "2of3", "--out", "gated", "--fail-on", "faster"]);
  expect([gated.exitCode, gated.stderr]).toEqual([3, expect.stringContaining("lacks rounds")]);
});
