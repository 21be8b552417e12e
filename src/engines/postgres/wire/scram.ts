// The client's side of SCRAM-SHA-256 (RFC 5802 and 7677), without channel binding.
import { createHash, createHmac, pbkdf2Sync, randomUUID } from "node:crypto";

export const MECHANISM = "SCRAM-SHA-256";
/** "n,," in base64: no channel binding. */
const NO_BINDING = "biws";
/** As in `pg`: no server gets to keep a client thread busy for long. */
const MOST_ITERATIONS = 100_000;
const MOST_CACHED_KEYS = 256;

interface Keys {
  client: Buffer;
  stored: Buffer;
  server: Buffer;
}

/** Deriving them takes a client as long as a whole login takes the server, and the RFC lets it keep them. */
const cache = new Map<string, Keys>();

function hmac(key: Buffer, text: string): Buffer {
  return createHmac("sha256", key).update(text).digest();
}

function keysFor(password: string, salt: string, iterations: number): Keys {
  const name = `${iterations},${salt},${password}`;
  const known = cache.get(name);
  if (known) return known;
  const prepared = password.replace(/\p{Default_Ignorable_Code_Point}/gu, "").normalize("NFKC");
  const salted = pbkdf2Sync(prepared, Buffer.from(salt, "base64"), iterations, 32, "sha256");
  const client = hmac(salted, "Client Key");
  const keys = {
    client,
    stored: createHash("sha256").update(client).digest(),
    server: hmac(salted, "Server Key"),
  };
  if (cache.size >= MOST_CACHED_KEYS) cache.clear();
  cache.set(name, keys);
  return keys;
}

export class Scram {
  readonly #password: string;
  readonly #nonce: string;
  readonly #bareFirst: string;
  #expectedLast: string | null = null;

  /** Postgres takes the user from the start-up message, and ignores this one. */
  constructor(password: string, user = "", nonce: string = randomUUID()) {
    this.#password = password;
    this.#nonce = nonce;
    this.#bareFirst = `n=${user},r=${nonce}`;
  }

  get first(): string {
    return `n,,${this.#bareFirst}`;
  }

  answer(challenge: string): string {
    const [, nonce, salt, count] = /^r=([^,]+),s=([^,]+),i=([1-9]\d*)/.exec(challenge) ?? [];
    if (!nonce?.startsWith(this.#nonce) || salt === undefined || Number(count) > MOST_ITERATIONS)
      throw new Error("the server's SCRAM challenge is not valid");
    const keys = keysFor(this.#password, salt, Number(count));
    const unproven = `c=${NO_BINDING},r=${nonce}`;
    const exchange = `${this.#bareFirst},${challenge},${unproven}`;
    const proof = hmac(keys.stored, exchange);
    for (let at = 0; at < proof.length; at++) (proof[at] as number) ^= keys.client[at] as number;
    this.#expectedLast = `v=${hmac(keys.server, exchange).toString("base64")}`;
    return `${unproven},p=${proof.toString("base64")}`;
  }

  /** Whether the server's last message shows that it knows the password too. */
  accepts(last: string): boolean {
    return last.split(",")[0] === this.#expectedLast;
  }
}
