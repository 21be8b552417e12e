/** What a test leaves to be done while the next one connects. All of it ends before anything more is measured. */
export class Chores {
  readonly #pending: Promise<unknown>[] = [];

  add(chore: Promise<unknown>): void {
    // Its error waits for `finish`.
    chore.catch(() => {});
    this.#pending.push(chore);
  }

  /** Waits for all, and then throws the first error. */
  async finish(): Promise<void> {
    const chores = this.#pending.splice(0);
    await Promise.allSettled(chores);
    await Promise.all(chores);
  }
}
