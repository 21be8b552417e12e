import { createHash } from "node:crypto";
import type { Endpoint } from "../../../model/engine.js";
import { type Login, refusal } from "../../login.js";
import { HEADER_BYTES } from "./packets.js";
import { errorOf } from "./scanner.js";

/** What `mysql2` asks for too, so that the scanner meets the same replies. */
const CAPABILITIES = Object.values({
  longPassword: 0x1,
  foundRows: 0x2,
  longFlag: 0x4,
  connectWithDatabase: 0x8,
  protocol41: 0x200,
  transactions: 0x2000,
  secureConnection: 0x8000,
  multiResults: 0x2_0000,
  preparedMultiResults: 0x4_0000,
  pluginAuth: 0x8_0000,
}).reduce((all, flag) => all | flag);
const UTF8MB4_BIN = 46;
const LARGEST_PACKET = 0x4000_0000;
const NONCE_BYTES = 20;
const FIRST_BYTE = { ok: 0x00, moreData: 0x01, greeting: 0x0a, switchPlugin: 0xfe, error: 0xff };
const FAST_AUTHENTICATION_PASSED = 3;
const NATIVE = "mysql_native_password";
const CACHING = "caching_sha2_password";

function digest(algorithm: string, ...parts: (Buffer | string)[]): Buffer {
  return parts.reduce((hash, part) => hash.update(part), createHash(algorithm)).digest();
}

function proof(plugin: string, password: string, nonce: Buffer): Buffer {
  if (plugin !== NATIVE && plugin !== CACHING)
    throw new Error(`connection tests log in with ${CACHING} or ${NATIVE}, but this account has ${plugin}`);
  if (password === "") return Buffer.alloc(0);
  const algorithm = plugin === NATIVE ? "sha1" : "sha256";
  const once = digest(algorithm, password);
  const twice = digest(algorithm, once);
  const mask = plugin === NATIVE ? digest(algorithm, nonce, twice) : digest(algorithm, twice, nonce);
  return Buffer.from(once.map((byte, at) => byte ^ (mask[at] as number)));
}

/** The text up to its NUL, and the offset after that. */
function textAt(payload: Buffer, start: number): [text: string, next: number] {
  const end = payload.includes(0, start) ? payload.indexOf(0, start) : payload.length;
  return [payload.toString("utf8", start, end), end + 1];
}

/** It relies on an earlier login by `mysql2`, after which the server has the password in its cache. */
export class MysqlLogin implements Login {
  readonly opening = null;
  readonly #endpoint: Endpoint;
  #sessionId: number | null = null;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  lengthOf(bytes: Buffer): number {
    return bytes.length < HEADER_BYTES ? Infinity : HEADER_BYTES + bytes.readUIntLE(0, 3);
  }

  take(packet: Buffer): Buffer | number | null {
    const answer = this.#answer(packet.subarray(HEADER_BYTES));
    if (!Buffer.isBuffer(answer)) return answer;
    const header = Buffer.of(
      answer.length,
      answer.length >> 8,
      answer.length >> 16,
      (packet[3] as number) + 1,
    );
    return Buffer.concat([header, answer]);
  }

  #answer(payload: Buffer): Buffer | number | null {
    const [first, second] = payload;
    if (first === FIRST_BYTE.error) throw refusal(...errorOf(payload));
    if (this.#sessionId === null) {
      if (first === FIRST_BYTE.greeting) return this.#introduce(payload);
      throw new Error("the reply is not in the MySQL protocol");
    }
    if (first === FIRST_BYTE.ok) return this.#sessionId;
    if (first === FIRST_BYTE.moreData && second === FAST_AUTHENTICATION_PASSED) return null;
    if (first !== FIRST_BYTE.switchPlugin)
      throw new Error("the password is wrong, or no longer in the server's authentication cache");
    const [plugin, nonceAt] = textAt(payload, 1);
    return proof(plugin, this.#endpoint.password, payload.subarray(nonceAt, nonceAt + NONCE_BYTES));
  }

  #introduce(greeting: Buffer): Buffer {
    const { user, password, database } = this.#endpoint;
    // After the version come the session id, 8 bytes of the nonce, 19 of flags, its other 12, a NUL and the plugin.
    const [, at] = textAt(greeting, 1);
    this.#sessionId = greeting.readUInt32LE(at);
    const nonce = Buffer.concat([greeting.subarray(at + 4, at + 12), greeting.subarray(at + 31, at + 43)]);
    const plugin = textAt(greeting, at + 44)[0] === CACHING ? CACHING : NATIVE;
    const token = proof(plugin, password, nonce);
    const fixed = Buffer.alloc(32);
    fixed.writeUInt32LE(CAPABILITIES, 0);
    fixed.writeUInt32LE(LARGEST_PACKET, 4);
    fixed[8] = UTF8MB4_BIN;
    const names = Buffer.from(`${database}\0${plugin}\0`);
    return Buffer.concat([fixed, Buffer.from(`${user}\0`), Buffer.of(token.length), token, names]);
  }
}
