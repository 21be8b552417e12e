// A captured reply's columns and rows. A prepared statement's rows are binary, and become text here.
import { encodedSize, readEncoded } from "./packets.js";

export const NULL_VALUE = 0xfb;
const UNSIGNED = 0x20;
/** By type: tiny, short, long, int24 and year. */
const INTEGER_BYTES: Record<number, number> = { 1: 1, 2: 2, 3: 4, 9: 4, 13: 2 };
const [FLOAT, DOUBLE, TIMESTAMP, LONGLONG, DATE, TIME, DATETIME] = [4, 5, 7, 8, 10, 11, 12];
/** As the server prints a FLOAT. */
const FLOAT_DIGITS = 6;
/** A binary row's map of nulls starts with two unused bits. */
const NULL_OFFSET = 2;
/** The end of a column's definition: its character set, length, type, flags, decimals and a filler. */
const FIXED_BYTES = 12;

export interface ResultColumn {
  name: string;
  type: number;
  unsigned: boolean;
  /** Of a second, for the types of time. */
  decimals: number;
}

function after(payload: Buffer, at: number): number {
  return at + encodedSize(payload, at) + readEncoded(payload, at);
}

function textAt(payload: Buffer, at: number): string {
  return payload.toString("utf8", at + encodedSize(payload, at), after(payload, at));
}

/** Catalog, database and two names of the table come before its name. MariaDB adds a field after the names. */
export function columnOf(payload: Buffer): ResultColumn {
  let at = 0;
  for (let skipped = 0; skipped < 4; skipped++) at = after(payload, at);
  const fixed = payload.length - FIXED_BYTES;
  return {
    name: textAt(payload, at),
    type: payload[fixed + 6] ?? 0,
    unsigned: ((payload[fixed + 7] ?? 0) & UNSIGNED) !== 0,
    decimals: payload[fixed + 9] ?? 0,
  };
}

export function textValues(payload: Buffer): (string | null)[] {
  const values: (string | null)[] = [];
  for (let at = 0; at < payload.length; ) {
    const isNull = payload[at] === NULL_VALUE;
    values.push(isNull ? null : textAt(payload, at));
    at = isNull ? at + 1 : after(payload, at);
  }
  return values;
}

function padded(value: number | undefined, digits = 2): string {
  return String(value ?? 0).padStart(digits, "0");
}

/** The server leaves out the fields at the end that are zero. */
function timeText(given: Buffer, { type, decimals }: ResultColumn): string {
  const bytes = Buffer.concat([given], 12);
  const clock = (hours: number, at: number): string => {
    const fraction = decimals > 0 ? `.${padded(bytes.readUInt32LE(at + 2), 6).slice(0, decimals)}` : "";
    return `${padded(hours)}:${padded(bytes[at])}:${padded(bytes[at + 1])}${fraction}`;
  };
  if (type === TIME) return (bytes[0] ? "-" : "") + clock(bytes.readUInt32LE(1) * 24 + bytes.readUInt8(5), 6);
  const date = `${padded(bytes.readUInt16LE(0), 4)}-${padded(bytes[2])}-${padded(bytes[3])}`;
  return type === DATE ? date : `${date} ${clock(bytes.readUInt8(4), 5)}`;
}

function binaryValue(payload: Buffer, at: number, column: ResultColumn): [text: string, end: number] {
  const { type, unsigned } = column;
  const size = INTEGER_BYTES[type];
  if (size) return [String(unsigned ? payload.readUIntLE(at, size) : payload.readIntLE(at, size)), at + size];
  if (type === LONGLONG)
    return [String(unsigned ? payload.readBigUInt64LE(at) : payload.readBigInt64LE(at)), at + 8];
  if (type === FLOAT) return [String(Number(payload.readFloatLE(at).toPrecision(FLOAT_DIGITS))), at + 4];
  if (type === DOUBLE) return [String(payload.readDoubleLE(at)), at + 8];
  const end = after(payload, at);
  const isTime = type === TIMESTAMP || type === DATE || type === TIME || type === DATETIME;
  return [isTime ? timeText(payload.subarray(at + 1, end), column) : textAt(payload, at), end];
}

export function binaryValues(payload: Buffer, columns: ResultColumn[]): (string | null)[] {
  let at = 1 + Math.ceil((columns.length + NULL_OFFSET) / 8);
  return columns.map((column, index) => {
    const bit = index + NULL_OFFSET;
    if ((payload[1 + (bit >> 3)] as number) & (1 << (bit & 7))) return null;
    const [text, end] = binaryValue(payload, at, column);
    at = end;
    return text;
  });
}
