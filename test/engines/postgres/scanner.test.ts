import fc from "fast-check";
import { expect, test } from "vitest";
import { message } from "../../../src/engines/postgres/wire/encoders.js";
import { PostgresScanner } from "../../../src/engines/postgres/wire/scanner.js";

const SEEDED = { seed: 1, numRuns: 400 };

function dataRow(values: (string | null)[]) {
  const cells = values.map((value) => {
    const cell = Buffer.from(`....${value ?? ""}`);
    cell.writeInt32BE(value === null ? -1 : cell.length - 4);
    return cell;
  });
  return message("D", Buffer.of(0, values.length), ...cells);
}

/** Feeds the reply through one reused buffer, as a socket does. Returns what each chunk's scan said. */
function feed(scanner: PostgresScanner, reply: Buffer, sizes: number[]) {
  const chunk = Buffer.alloc(4096);
  const complete: boolean[] = [];
  for (let at = 0; at < reply.length; ) {
    const length = reply.copy(chunk.fill("Z"), 0, at, at + sizes[complete.length % sizes.length]);
    complete.push(scanner.scan(chunk, length));
    at += length;
  }
  return complete;
}

/** Cells may look like messages themselves. */
const cell = fc.option(
  fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("Z\0\0\0\x05I", "x".repeat(700))),
);
const replies = fc.record({
  rows: fc.array(fc.array(cell, { maxLength: 3 }), { maxLength: 8 }),
  affected: fc.maxSafeNat(),
  error: fc.option(fc.stringMatching(/^[\w ]{1,400}$/)),
  status: fc.constantFrom("I", "T", "E"),
  capture: fc.boolean(),
});
const chunkSizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 7 }), fc.integer({ min: 1, max: 4096 })), {
  minLength: 1,
});

test("replies read the same however they are cut, and end on their last byte", () => {
  fc.assert(
    fc.property(fc.array(replies, { minLength: 1, maxLength: 3 }), chunkSizes, (all, sizes) => {
      const scanner = new PostgresScanner();
      for (const { rows, affected, error, status, capture } of all) {
        const tag = rows.length > 0 ? `SELECT ${rows.length}` : `INSERT 0 ${affected}`;
        const reply = Buffer.concat([
          message("2"),
          message("N", Buffer.from("SNOTICE\0C00000\0Mhello\0\0")),
          ...rows.map(dataRow),
          error
            ? message("E", Buffer.from(`SERROR\0C40P01\0M${error}\0\0`))
            : message("C", Buffer.from(`${tag}\0`)),
          message("Z", Buffer.from(status)),
        ]);
        scanner.expect(capture);
        const complete = feed(scanner, reply, sizes);
        expect(complete.indexOf(true)).toBe(complete.length - 1);
        expect(scanner).toMatchObject({ errorCode: error && "40P01", inTransaction: status !== "I" });
        if (error) expect(scanner.errorMessage).toBe(error);
        else expect(scanner.rows).toBe(rows.length || affected);
        if (capture) expect(scanner.row).toEqual(rows.at(-1) ?? []);
      }
    }),
    SEEDED,
  );
});

test.each([1, 100])("an impossible length ends the reply with an error, in chunks of %d", (size) => {
  const scanner = new PostgresScanner();
  scanner.expect(false);
  expect(feed(scanner, Buffer.from("D\0\0\0\x01"), [size]).at(-1)).toBe(true);
  expect(scanner.errorCode).toBe("08P01");
});
