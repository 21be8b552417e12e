// Logins are the timed loop of a connection test, so there they bypass the driver libraries as statements do.
import type { Socket } from "node:net";
import type { Endpoint } from "../model/engine.js";

/** The client's side of one login, apart from its socket. */
export interface Login {
  /** Null where the server speaks first. */
  readonly opening: Buffer | null;
  /** The length of the message at the start of `bytes`; Infinity while its header is incomplete. */
  lengthOf(bytes: Buffer): number;
  /** Returns a message to send, the session's id once it is ready, or null to read on. Throws on refusal. */
  take(message: Buffer): Buffer | number | null;
}

/** Why a login failed, by the server's code or one of ours. */
export function refusal(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}

/** Connects the socket and logs in. Resolves with the server's id for the session. */
export function logIn(login: Login, endpoint: Endpoint, socket: Socket): Promise<number> {
  return new Promise((resolve, reject) => {
    let unread: Buffer = Buffer.alloc(0);
    const read = (chunk: Buffer): void => {
      unread = unread.length === 0 ? chunk : Buffer.concat([unread, chunk]);
      for (let length = login.lengthOf(unread); length <= unread.length; length = login.lengthOf(unread)) {
        const next = login.take(unread.subarray(0, length));
        unread = unread.subarray(length);
        if (typeof next === "number") resolve(next);
        else if (next !== null) socket.write(next);
      }
    };
    socket.on("data", (chunk: Buffer) => {
      try {
        read(chunk);
      } catch (error) {
        reject(error);
      }
    });
    const closed = (): void => reject(new Error("the server closed the connection"));
    socket.once("error", reject).once("end", closed);
    if (endpoint.socket) socket.connect(endpoint.socket);
    else socket.setNoDelay(true).connect(endpoint.port, endpoint.host);
    if (login.opening) socket.write(login.opening);
  });
}
