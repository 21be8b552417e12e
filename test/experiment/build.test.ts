import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { serverArgument } from "../../src/experiment/index.js";
import { fromFile, fromFlags, problemsOf } from "./support.js";

const buildsOf = ({ experiment }) => experiment.variants.map(({ server }) => server.build);
const namesOf = ({ experiment }) => experiment.variants.map(({ name }) => name);

test("a build's own keys win over flags, and flags over the file's", () => {
  const resolved = fromFile(
    `source = "pg"
    cflags = "-O1"
    ldflags = "-s"
    [[variant]]
    build = { ref = "master" }
    [[variant]]
    build = { patches = "a, b.patch", cflags = ["-O3", "-flto"], configure = "--with-lz4 'X=a b'", assertions = true }`,
    { cflags: "-Os" },
  );
  expect(buildsOf(resolved)).toMatchObject([
    { source: join(resolved.folder, "pg"), ref: "master", cflags: "-Os", ldflags: "-s", assertions: false },
    {
      ref: null,
      patches: [join(resolved.folder, "a, b.patch")],
      cflags: "-O3 -flto",
      configure: ["--with-lz4", "X=a b"],
      assertions: true,
    },
  ]);
  expect(namesOf(resolved)).toEqual(["master", "pg +a, b.patch -O3 -flto --with-lz4 X=a b assertions"]);
});

test("--branch compares a branch, or the working tree, with where it left its base", () => {
  const branch = fromFlags({ branch: "fix", base: "REL_17_STABLE", cflags: "-O3" }, []);
  expect(namesOf(branch)).toEqual(["REL_17_STABLE", "fix"]);
  expect(buildsOf(branch)).toMatchObject([
    { source: process.cwd(), ref: "REL_17_STABLE...fix", cflags: "-O3" },
    { source: process.cwd(), ref: "fix", cflags: "-O3" },
  ]);
  expect(buildsOf(fromFlags({ branch: "." }, [])).map(({ ref }) => ref)).toEqual(["...HEAD", null]);
});

test("a build written as an argument reads back the same", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab-+=}{'\"\\#,é"), minLength: 1 });
  fc.assert(
    fc.property(text, text, fc.boolean(), (flag, option, assertions) => {
      const build = { source: "/pg", cflags: `-D${flag}`, configure: [`--${option}`], assertions };
      const [variant] = fromFlags({}, [{ build, settings: { jit: "off" } }]).experiment.variants;
      const [again] = fromFlags({}, [serverArgument(variant)]).experiment.variants;
      expect(again.server).toEqual(variant.server);
      expect(again.settings).toMatchObject([{ name: "jit", value: "off" }]);
    }),
    { seed: 1 },
  );
});

test.each([
  [{ cflags: "-O3" }, ["pg@18"], /--cflags: This is for builds from source/],
  [{ relink: true }, ["pg@18"], /--relink: This is for builds from source/],
  [{ base: "main" }, ["pg@{}"], /--base: This needs --branch/],
  [{ branch: "x" }, ["pg@18"], /--branch: .* not both/],
  [{ branch: "x", ref: "y" }, [], /--ref: --branch chooses both/],
  [{}, ["pg@{ref=master}"], /is not a build/],
  [{}, ['pg@{ref="a"}x'], /is not a build/],
  [{}, ['pg@{ref="--output=x"}'], /is not a branch/],
  [{}, ['pg@{source="pg.tar.gz", ref="a"}'], /A tarball has no refs/],
  [{}, ['pg@{configure="--prefix=/opt"}'], /rqps chooses where it installs/],
  [{}, ['pg@{configure=["CFLAGS=-O0"]}'], /Use cflags/],
  [{}, ['pg@{contrib="../src"}'], /not the name of a folder in contrib/],
  [{}, [{ server: "pg@18", build: {} }], /both a server and a build/],
  [{}, [{ build: {}, cflags: "-O3" }], /belongs in the build/],
])("%j with %j is refused", (flags, servers, message) => {
  expect(problemsOf(() => fromFlags(flags, servers))).toEqual([expect.stringMatching(message)]);
});

test("a URL with a login is refused without being repeated", () => {
  const problems = problemsOf(() => fromFlags({ source: "https://tok3n@localhost/pg.git" }, ["pg@{}"]));
  expect(problems).toEqual([expect.stringMatching(/may hold no login/)]);
  expect(problems.join()).not.toContain("tok3n");
});
