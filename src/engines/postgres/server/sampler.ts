import type { Session } from "./sessions.js";

/** The one lasting connection that reads the server's counters. Its callers take turns. */
export class Sampler {
  readonly pid: number;
  private previous: Promise<unknown> = Promise.resolve();

  constructor(private readonly session: Session) {
    this.pid = session.pid;
  }

  /** Prepared under `name`, because planning a query on the statistics views costs more than running it. */
  rows<Row extends object>(name: string, text: string): Promise<Row[]> {
    const result = this.previous.then(() => this.session.client.query<Row>({ name, text }));
    this.previous = result.catch(() => {});
    return result.then(({ rows }) => rows);
  }

  /** Runs a query for one column named `value`. */
  async number(name: string, text: string): Promise<number | null> {
    const value = (await this.rows<{ value: string | null }>(name, text))[0]?.value ?? null;
    return value === null ? null : Number(value);
  }
}
