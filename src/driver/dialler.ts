import type { Wire } from "../model/wire.js";
import { Link } from "./link.js";
import type { OpenRequest } from "./protocol.js";

/** Opens one thread's links, and can cut them all, even those that are still logging in. */
export class Dialler {
  readonly wire: Wire;
  readonly #request: OpenRequest;
  readonly #links: Link[] = [];

  /** `timesLogins`: the logins are what is measured. */
  constructor(request: OpenRequest, wire: Wire, timesLogins: boolean) {
    const suits = timesLogins || (wire.loginsAreAlike && !request.anyAttached);
    const quick = suits && !request.anyTls && !request.endpoint.tls ? wire.quickHandshake : undefined;
    this.wire = quick ? { ...wire, handshake: quick } : wire;
    this.#request = request;
  }

  async open(): Promise<Link> {
    const link = new Link(this.wire, this.#request);
    this.#links.push(link);
    link.logIn();
    await link.reply();
    return link;
  }

  sever(): void {
    for (const link of this.#links) link.sever();
  }

  close(): void {
    for (const link of this.#links.splice(0)) link.close();
  }
}
