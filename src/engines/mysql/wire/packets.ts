// A packet is three bytes of length, a sequence number and a payload. All numbers are little-endian.

export const HEADER_BYTES = 4;
/** A payload of this length goes on in the next packet, even if nothing is left. */
export const FULL_PAYLOAD = 0xffffff;

function putHeader(buffer: Buffer, at: number, length: number, sequence: number): void {
  buffer[at] = length;
  buffer[at + 1] = length >>> 8;
  buffer[at + 2] = length >>> 16;
  buffer[at + 3] = sequence;
}

/** The room that `frame` needs after a message of this size. */
export function continuationBytes(messageBytes: number): number {
  return HEADER_BYTES * Math.floor(messageBytes / FULL_PAYLOAD);
}

/** Makes packets, in place, of the payload between a blank header and `end`. Returns their length. */
export function frame(buffer: Buffer, end: number): number {
  const payload = end - HEADER_BYTES;
  if (payload < FULL_PAYLOAD) {
    putHeader(buffer, 0, payload, 0);
    return end;
  }
  for (let packet = Math.floor(payload / FULL_PAYLOAD); packet >= 0; packet--) {
    const from = HEADER_BYTES + packet * FULL_PAYLOAD;
    const length = Math.min(FULL_PAYLOAD, end - from);
    const to = from + packet * HEADER_BYTES;
    buffer.copyWithin(to, from, from + length);
    putHeader(buffer, to - HEADER_BYTES, length, packet);
  }
  return end + continuationBytes(payload);
}

export function command(code: number, body: Buffer = Buffer.alloc(0)): Buffer {
  const end = HEADER_BYTES + 1 + body.length;
  const buffer = Buffer.alloc(end + continuationBytes(end));
  buffer[HEADER_BYTES] = code;
  body.copy(buffer, HEADER_BYTES + 1);
  return buffer.subarray(0, frame(buffer, end));
}

/** The size of the length-encoded integer that starts here. */
export function encodedSize(buffer: Buffer, at: number): number {
  const first = buffer[at] as number;
  if (first < 0xfc) return 1;
  return first === 0xfe ? 9 : first - 0xf9;
}

export function readEncoded(buffer: Buffer, at: number): number {
  const size = encodedSize(buffer, at);
  if (size === 1) return buffer[at] as number;
  let value = 0;
  for (let place = at + size - 1; place > at; place--) value = value * 256 + (buffer[place] as number);
  return value;
}

export const MOST_ENCODED_BYTES = 9;

/** Puts the length before the bytes from `at + 1` to `end`, which move if it takes more than a byte. Returns their end. */
export function prefixLength(buffer: Buffer, at: number, end: number): number {
  const length = end - at - 1;
  if (length < 0xfb) {
    buffer[at] = length;
    return end;
  }
  const [marker, extra] = length <= 0xffff ? [0xfc, 2] : length <= 0xffffff ? [0xfd, 3] : [0xfe, 8];
  buffer.copyWithin(at + 1 + extra, at + 1, end);
  buffer.fill(0, at, at + 1 + extra)[at] = marker;
  buffer.writeUIntLE(length, at + 1, Math.min(extra, 6));
  return end + extra;
}
