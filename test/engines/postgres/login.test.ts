import { readFileSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { logIn } from "../../../src/engines/login.js";
import { int32, message } from "../../../src/engines/postgres/wire/encoders.js";
import { PostgresLogin } from "../../../src/engines/postgres/wire/login.js";
import { Scram } from "../../../src/engines/postgres/wire/scram.js";
import type { Endpoint } from "../../../src/model/engine.js";
import { connectTo, startServer } from "../../support/server.js";

const ENDPOINT: Endpoint = { engine: "postgres", host: "", port: 0, user: "u", password: "p", database: "d" };
const READY = [message("R", int32(0)), message("K", int32(4242), int32(7)), message("Z", Buffer.from("I"))];

/** Logs in on a socket that goes nowhere and is handed these chunks. */
function replay(chunks: Buffer[]) {
  const socket = new Socket();
  Object.assign(socket, { connect: () => socket, write: () => true });
  const login = logIn(new PostgresLogin(ENDPOINT), ENDPOINT, socket);
  for (const chunk of chunks) socket.emit("data", chunk);
  socket.emit("end");
  return login;
}

test("SCRAM gives the exchange of RFC 7677, also from cached keys", () => {
  const nonce = "rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
  for (const _ of ["derived", "cached"]) {
    const scram = new Scram("pencil", "user", "rOprNGfwEbeRWgbNEkqO");
    expect(scram.answer(`r=${nonce},s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096`)).toBe(
      `c=biws,r=${nonce},p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=`,
    );
    expect(scram.accepts("v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=")).toBe(true);
    expect(scram.accepts("v=7rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=")).toBe(false);
    expect(() => scram.answer("r=another,s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096")).toThrow("not valid");
  }
});

test("a login reads its replies however they are cut", async () => {
  const bytes = Buffer.concat(READY);
  const cuts = fc.array(fc.nat(bytes.length)).map((places) => [0, ...places.sort((a, b) => a - b)]);
  await fc.assert(
    fc.asyncProperty(cuts, async (places) => {
      expect(await replay(places.map((from, index) => bytes.subarray(from, places[index + 1])))).toBe(4242);
    }),
    { seed: 1 },
  );
});

test.each([
  ["not in the Postgres protocol", [Buffer.from("HTTP/1.1 400 Bad Request\r\n")]],
  ["closed the connection", READY.slice(0, 2)],
  ["did not prove", [message("R", int32(10), Buffer.from("SCRAM-SHA-256\0\0")), ...READY]],
  ["other than a password", [message("R", int32(7))]],
])("a login fails with: %s", async (reason, chunks) => {
  await expect(replay(chunks)).rejects.toThrow(reason);
});

test("a real server takes any password by each method, and names a wrong one", async () => {
  const server = await startServer("18");
  const client = await connectTo(server);
  const password = "p'ä ﬁ\u00a0,=\u00adss";
  await client.query(`CREATE ROLE guest LOGIN PASSWORD ${client.escapeLiteral(password)}`);
  const visit = (endpoint: Endpoint) => {
    const socket = new Socket();
    onTestFinished(() => void socket.destroy());
    return logIn(new PostgresLogin(endpoint), endpoint, socket);
  };
  const guest = { ...server.endpoint, user: "guest", password, parameters: { application_name: "visitor" } };
  const pid = await visit(guest);
  const { rows } = await client.query(
    "SELECT usename, application_name FROM pg_stat_activity WHERE pid = $1",
    [pid],
  );
  expect(rows).toEqual([{ usename: "guest", application_name: "visitor" }]);
  await expect(visit({ ...guest, password: "wrong" })).rejects.toMatchObject({ code: "28P01" });

  const [{ hba_file: rules }] = (await client.query("SHOW hba_file")).rows;
  const older = "host all plain 127.0.0.1/32 password\nhost all hashed 127.0.0.1/32 md5\n";
  writeFileSync(rules, older + readFileSync(rules, "utf8"));
  await client.query(`SET password_encryption = md5; SELECT pg_reload_conf();
    CREATE ROLE plain LOGIN PASSWORD 'sécret'; CREATE ROLE hashed LOGIN PASSWORD 'sécret'`);
  // Until the new rules apply, SCRAM refuses both, since their passwords are stored as MD5.
  for (const user of ["plain", "hashed"])
    await vi.waitFor(() => visit({ ...guest, user, password: "sécret" }), { timeout: 30_000 });
});
