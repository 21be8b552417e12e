import { clock } from "./clock.js";
import { Dialler } from "./dialler.js";
import { capOf } from "./lane.js";
import type { Link } from "./link.js";
import type { Opened, OpenRequest, Slice, SliceOutcome, Totals } from "./protocol.js";
import { Ledger } from "./session.js";
import { Marks } from "./values.js";
import { Visitor } from "./visitor.js";

/** A lane whose clients connect anew for every iteration. */
export class VisitorLane {
  readonly dialler: Dialler;
  readonly #request: OpenRequest;
  readonly #ledger = new Ledger();
  readonly #clients: { index: number; visitor: Visitor }[];
  /** For untimed SQL, which the first client's lane runs for all. */
  #keeper: Link | null = null;

  constructor(request: OpenRequest) {
    const { clients, seed } = request;
    this.dialler = new Dialler(request, true);
    const common = { dialler: this.dialler, ledger: this.#ledger, alone: clients.length === 1 };
    this.#request = request;
    this.#clients = clients.flatMap(({ index, streams, sentAt, sessionId }) =>
      streams.map((stream) => ({
        index,
        visitor: new Visitor({ ...common, stream, sentAt, sessionId, seed: `${seed}/${index}` }),
      })),
    );
  }

  /** A throwaway connection pays for what only a first login costs, on both sides. */
  async open(): Promise<Opened> {
    const sentAt = this.#request.clients[0]?.sentAt ?? [];
    sentAt[0] = clock();
    await (await this.dialler.open()).hangUp();
    sentAt[0] = 0;
    return { sessionIds: [] };
  }

  async run(slice: Slice): Promise<SliceOutcome> {
    const { halt, stepMs } = this.#request;
    const start = clock();
    this.#ledger.recording = slice.record;
    this.#ledger.origin = start - slice.elapsedMs;
    // A timed step must end on a whole visit. One that is bounded by work can take turns inside a long one.
    const pauseAt = stepMs === null ? slice.deadline : Infinity;
    const isSpent = (index: number, visitor: Visitor): boolean =>
      visitor.iterations >= capOf(visitor.stream, slice, index);
    let end = start;
    const failures: unknown[] = [];
    await Promise.all(
      this.#clients.map(async ({ index, visitor }) => {
        try {
          while (halt[0] === 0 && !isSpent(index, visitor)) {
            end = await visitor.visit(pauseAt);
            if (end >= slice.deadline) return;
          }
        } catch (error) {
          Atomics.store(halt, 0, 1);
          failures.push(error);
        }
      }),
    );
    if (failures.length > 0) throw failures[0];
    return {
      start,
      end,
      headlineEnd: end,
      iterations: this.#clients.map(({ visitor }) => visitor.iterations),
      spent: this.#clients.every(({ index, visitor }) => isSpent(index, visitor)),
    };
  }

  async execute(sql: string): Promise<void> {
    if (this.#clients[0]?.index !== 0) return;
    this.#keeper ??= await this.dialler.open();
    await this.#keeper.query(sql);
  }

  collect(): Totals {
    return {
      ...this.#ledger.totals(),
      series: this.#clients.map(({ index, visitor }) => ({
        client: index + 1,
        of: visitor.stream.of,
        ...visitor.series.result(),
      })),
      marks: new Marks(),
    };
  }

  close(): void {
    this.#keeper?.close();
    for (const { visitor } of this.#clients) visitor.close();
  }
}
