/**
 * One connection's share of a fixed arrival rate, on the variant's own clock. The queue is only a count,
 * so it takes no memory however long it grows.
 *
 * An arrival waits for as long as the earlier ones kept the connection busy past its intended start. That
 * is computed from their measured times, as if each had been sent on the dot. So a stall of the server counts
 * against every arrival behind it, while a late timer, or a gap between slices, counts against none.
 */
export class Arrivals {
  readonly #intervalMs: number;
  readonly #firstMs: number;
  #served = 0;
  #freeAtMs = 0;

  /** `rate` is per second over all clients, which take the arrivals in turn. */
  constructor(rate: number, client: number, clients: number) {
    this.#intervalMs = (1000 * clients) / rate;
    this.#firstMs = (1000 * client) / rate;
  }

  /** The intended start of the next arrival. */
  get dueMs(): number {
    return this.#firstMs + this.#served * this.#intervalMs;
  }

  /** How long the next arrival has to wait for the earlier ones. */
  get queuedMs(): number {
    return Math.max(0, this.#freeAtMs - this.dueMs);
  }

  serve(busyMs: number): void {
    this.#freeAtMs = this.dueMs + this.queuedMs + busyMs;
    this.#served++;
  }
}
