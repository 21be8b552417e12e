import fc from "fast-check";
import { expect, test } from "vitest";
import { ExecuteEncoder, QueryEncoder } from "../../../src/engines/mysql/wire/encoders.js";
import { MysqlScanner } from "../../../src/engines/mysql/wire/scanner.js";
import type { Encoder, ValueWriter } from "../../../src/model/wire.js";

const SEEDED = { seed: 1, numRuns: 400 };
const FULL = 0xffffff;

// A plain writer and reader of the protocol, which share nothing with the codec.

function little(value: number, bytes: number) {
  const buffer = Buffer.alloc(8);
  buffer.writeBigUInt64LE(BigInt(value));
  return buffer.subarray(0, bytes);
}

function encoded(value: number) {
  if (value < 251) return Buffer.of(value);
  const [marker, bytes] = value < 2 ** 16 ? [0xfc, 2] : value < 2 ** 24 ? [0xfd, 3] : [0xfe, 8];
  return Buffer.concat([Buffer.of(marker), little(value, bytes)]);
}

const sized = (text: string) => Buffer.concat([encoded(Buffer.byteLength(text)), Buffer.from(text)]);

function packets(...payloads: Buffer[]) {
  const pieces = payloads.flatMap((payload) =>
    Array.from({ length: Math.floor(payload.length / FULL) + 1 }, (_, index) =>
      payload.subarray(index * FULL, (index + 1) * FULL),
    ),
  );
  return Buffer.concat(pieces.flatMap((piece, index) => [little(piece.length, 3), Buffer.of(index), piece]));
}

const eof = (status: number) => Buffer.of(0xfe, 0, 0, status, 0);
const definition = columnNamed("c", 0xfd);
function columnNamed(name: string, type: number, flags = 0, decimals = 0, extended = []) {
  const names = ["def", "shop", "t", "table", name, "original", ...extended].map(sized);
  return Buffer.concat([...names, Buffer.of(12, 45, 0, 0xfe, 0xfe, 0, 0, type, flags, 0, decimals, 0, 0)]);
}
const textRow = (cells: (string | null)[]) =>
  Buffer.concat(cells.map((cell) => (cell === null ? Buffer.of(0xfb) : sized(cell))));
const error = (text: string) =>
  Buffer.concat([Buffer.of(0xff), little(1213, 2), Buffer.from(`#40001${text}`)]);
const ok = (affected: number, id: number, status: number) =>
  Buffer.concat([Buffer.of(0), encoded(affected), encoded(id), Buffer.of(status, 0, 0, 0)]);

/** Feeds the reply through one reused buffer, as a socket does, and checks that it ends on its last byte. */
function feed(scanner: MysqlScanner, reply: Buffer, sizes: number[]) {
  const chunk = Buffer.alloc(Math.max(...sizes) + 8);
  const complete: boolean[] = [];
  for (let at = 0; at < reply.length; ) {
    const length = reply.copy(chunk, 0, at, at + sizes[complete.length % sizes.length]);
    complete.push(scanner.scan(chunk.fill(0xff, length, length + 8), length));
    at += length;
  }
  expect(complete.indexOf(true)).toBe(complete.length - 1);
}

const chunkSizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 7 }), fc.integer({ min: 1, max: 4096 })), {
  minLength: 1,
});
const cell = fc.option(fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("", "x".repeat(700))));
const replies = fc.record({
  rows: fc.option(fc.array(fc.tuple(cell, cell), { maxLength: 8 })),
  binary: fc.boolean(),
  affected: fc.maxSafeNat(),
  id: fc.maxSafeNat(),
  failure: fc.option(fc.stringMatching(/^[\w ]{1,400}$/), { freq: 2 }),
  inTransaction: fc.boolean(),
  /** As a stored procedure answers: with rows, and then a status. */
  more: fc.boolean(),
  capture: fc.boolean(),
});

test("text and binary replies read the same however they are cut", () => {
  fc.assert(
    fc.property(fc.array(replies, { minLength: 1, maxLength: 3 }), chunkSizes, (all, sizes) => {
      const scanner = new MysqlScanner();
      for (const { rows, binary, affected, id, failure, inTransaction, more, capture } of all) {
        const status = Number(inTransaction) | 2;
        const row = (cells: (string | null)[]) =>
          binary
            ? Buffer.concat([
                Buffer.of(0, (cells[0] === null ? 4 : 0) | (cells[1] === null ? 8 : 0)),
                textRow(cells.filter((value) => value !== null)),
              ])
            : textRow(cells);
        const result = rows ? [encoded(2), definition, definition, eof(status), ...rows.map(row)] : [];
        const ends = !rows
          ? [ok(affected, id, status)]
          : more
            ? [eof(status | 8), ok(0, 0, status)]
            : [eof(status)];
        const before = scanner.inTransaction;
        const heard: unknown[] = [];
        const hear = (what: unknown = "end") => heard.push(what);
        scanner.listener = { columns: hear, row: hear, end: hear };
        scanner.executing = binary;
        scanner.expect(capture);
        feed(scanner, packets(...result, ...(failure ? [error(failure)] : ends)), sizes);
        if (failure)
          expect(scanner).toMatchObject({ errorCode: "1213", errorMessage: failure, inTransaction: before });
        else
          expect(scanner).toMatchObject({ errorCode: null, rows: rows?.length ?? affected, inTransaction });
        if (capture) expect(scanner.row).toEqual(rows?.at(-1) ?? []);
        const told = [...(rows ? [["c", "c"], ...rows] : []), ...(failure ? [] : ["end"])];
        expect(heard).toEqual(capture ? told : []);
      }
    }),
    SEEDED,
  );
});

test.each([
  ["-1", 1, 0, 0, "ff"],
  ["65535", 2, 0x20, 0, "ffff"],
  ["-2147483648", 3, 0, 0, "00000080"],
  ["18446744073709551615", 8, 0x20, 0, "ffffffffffffffff"],
  ["10.2", 4, 0, 31, "33332341"],
  ["10.2", 5, 0, 31, "6666666666662440"],
  ["-3.50", 0xf6, 0, 2, "052d332e3530"],
  ["2010-10-17", 10, 0, 0, "04da070a11"],
  ["2010-10-17 00:00:00", 12, 0, 0, "04da070a11"],
  ["2010-10-17 19:27:30.000001", 7, 0, 6, "0bda070a11131b1e01000000"],
  ["-43:27:30", 11, 0, 0, "080101000000131b1e"],
])("a binary value reads as %s", (text, type, flags, decimals, hex) => {
  // MariaDB adds a field that names the type further, which is empty for most types.
  for (const extended of [[], [""], ["\x01\x04json"]]) {
    const scanner = new MysqlScanner();
    scanner.executing = true;
    scanner.expect(true);
    const column = columnNamed("v", type, flags, decimals, extended);
    const row = Buffer.concat([Buffer.from(`0000${hex}`, "hex"), sized("next")]);
    feed(scanner, packets(encoded(2), column, definition, eof(2), row, eof(2)), [5]);
    expect(scanner.row).toEqual([text, "next"]);
  }
});

test("the reply to a prepare gives the statement's id, and the next reply is an ordinary one", () => {
  fc.assert(
    fc.property(fc.nat(2 ** 32 - 1), fc.nat(3), fc.nat(3), chunkSizes, (id, columns, parameters, sizes) => {
      const head = Buffer.concat([
        Buffer.of(0),
        little(id, 4),
        little(columns, 2),
        little(parameters, 2),
        little(0, 3),
      ]);
      const list = (count: number) => (count > 0 ? [...Array(count).fill(definition), eof(2)] : []);
      const scanner = new MysqlScanner();
      scanner.preparing = true;
      scanner.expect(false);
      feed(scanner, packets(head, ...list(parameters), ...list(columns)), sizes);
      expect(scanner).toMatchObject({ statementId: id, errorCode: null });
      scanner.expect(false);
      feed(scanner, packets(encoded(1), definition, eof(2), textRow(["a"]), eof(2)), sizes);
      expect(scanner.rows).toBe(1);
    }),
    SEEDED,
  );
});

test("a row of several packets counts once, whatever its last packet looks like", { tags: "long" }, () => {
  const filler = Buffer.alloc(FULL, "x");
  // A value of 16 MB starts as an EOF packet does.
  filler[0] = 0xfe;
  const tails = fc.constantFrom(Buffer.alloc(0), eof(0), error("no"), Buffer.of(0), filler);
  fc.assert(
    fc.property(
      tails,
      fc.integer({ min: -8, max: 8 }),
      fc.integer({ min: 1, max: 3 }),
      (tail, offset, step) => {
        const head = [encoded(1), definition, eof(2)];
        const reply = packets(...head, Buffer.concat([filler, tail]), textRow(["a"]), eof(3));
        const scanner = new MysqlScanner();
        scanner.expect(false);
        feed(scanner, reply, [packets(...head).length + 4 + FULL + offset, ...Array(20).fill(step)]);
        expect(scanner).toMatchObject({ rows: 2, errorCode: null, inTransaction: true });
      },
    ),
    { ...SEEDED, numRuns: 30 },
  );
});

test.each([FULL - 4, FULL + 10])("a value of %d bytes is captured whole", (length) => {
  const scanner = new MysqlScanner();
  scanner.expect(true);
  feed(scanner, packets(encoded(1), definition, eof(2), textRow(["x".repeat(length)]), eof(2)), [65_536]);
  expect([scanner.rows, ...scanner.row.map((value) => value?.length)]).toEqual([1, length]);
});

test.each([Buffer.alloc(0), Buffer.from("\xfb/a/file", "latin1"), Buffer.from("HTTP"), Buffer.of(0xff)])(
  "the first packet %j ends the reply with an error",
  (payload) => {
    const scanner = new MysqlScanner();
    scanner.expect(false);
    feed(scanner, packets(payload), [1]);
    expect(scanner.errorCode).toBe("2027");
  },
);

/** Gives its draws in turn. */
function writer(draws: string[], text: boolean): ValueWriter {
  let next = 0;
  const maxBytes = Math.max(...draws.map((draw) => draw.length));
  return { maxBytes, text, constant: false, write: (buffer, at) => at + buffer.write(draws[next++], at) };
}

const sent = (encoder: Encoder) => encoder.buffer.subarray(0, encoder.encode());

test("a query is cut into packets at 16 MB, every time that it is sent", { tags: "long" }, () => {
  const lengths = [FULL - 5, FULL - 4, 3, FULL - 3, 2 * FULL - 4, 2 * FULL];
  const draws = lengths.map((length, index) => "abcdef"[index].repeat(length));
  const encoder = new QueryEncoder(["?", writer(draws, true)]);
  for (const draw of draws) expect(sent(encoder).equals(packets(Buffer.from(`\x03?'${draw}'`)))).toBe(true);
});

function executeMessage(id: number, values: { draw: string; text: boolean }[], lastTypes: number[]) {
  const isInteger = (draw: string) =>
    /^-?\d+$/.test(draw) && BigInt.asIntN(64, BigInt(draw)) === BigInt(draw);
  const types = values.map(({ draw, text }) => (text ? 0xfe : isInteger(draw) ? 0x08 : 0xf6));
  const retyped = String(types) !== String(lastTypes);
  const bodies = values.map(({ draw }, index) => {
    if (types[index] !== 0x08) return sized(draw);
    const bytes = Buffer.alloc(8);
    bytes.writeBigInt64LE(BigInt(draw));
    return bytes;
  });
  const parameters = [
    Buffer.alloc(Math.ceil(values.length / 8)),
    Buffer.of(Number(retyped), ...(retyped ? types.flatMap((type) => [type, 0]) : [])),
    ...bodies,
  ];
  const head = [Buffer.of(0x17), little(id, 4), Buffer.of(0, 1, 0, 0, 0)];
  return { types, message: packets(Buffer.concat([...head, ...(values.length > 0 ? parameters : [])])) };
}

function expectExecutions(id: number, columns: { draws: string[]; text: boolean }[]) {
  const encoder = new ExecuteEncoder(["SQL", ...columns.map(({ draws, text }) => writer(draws, text))], id);
  let lastTypes: number[] = [];
  for (let turn = 0; turn < 3; turn++) {
    const values = columns.map(({ draws, text }) => ({ draw: draws[turn], text }));
    const { types, message } = executeMessage(id, values, lastTypes);
    expect(sent(encoder).equals(message)).toBe(true);
    lastTypes = types;
  }
}

test("parameters are binary integers, decimals or strings, with their types only when these change", () => {
  const thrice = (draw: fc.Arbitrary<string>) => fc.array(draw, { minLength: 3, maxLength: 3 });
  const numbers = fc.oneof(
    fc.integer(),
    fc.maxSafeInteger(),
    fc.bigInt(-(2n ** 64n), 2n ** 64n),
    fc.constant(-1.25),
  );
  const texts = fc.constantFrom(0, 1, 250, 251, 65_535, 65_536).map((length) => "7".repeat(length));
  const column = fc.oneof(
    fc.record({ draws: thrice(numbers.map(String)), text: fc.constant(false) }),
    fc.record({ draws: thrice(texts), text: fc.constant(true) }),
  );
  fc.assert(fc.property(fc.nat(2 ** 32 - 1), fc.array(column, { maxLength: 18 }), expectExecutions), SEEDED);
});

test("parameters may fill several packets", () => {
  const draws = [FULL - 20, 2 ** 24, 5].map((length) => "x".repeat(length));
  expectExecutions(1, [{ draws, text: true }]);
});
