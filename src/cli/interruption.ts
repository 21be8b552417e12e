const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Runs `work` with a signal that Ctrl-C, `kill` and a closed terminal abort, and always waits for its clean-up.
 * Undefined if it had nothing to give by then. An error that nothing catches aborts it too, and is thrown afterwards.
 */
export async function interruptible<T>(
  work: (signal: AbortSignal) => Promise<T>,
  say: (line: string) => void,
): Promise<T | undefined> {
  const controller = new AbortController();
  const uncaught: unknown[] = [];
  const onSignal = (): void => {
    say(controller.signal.aborted ? "Still stopping the servers." : "Stopping. Finished samples are kept.");
    controller.abort();
  };
  const onUncaught = (error: unknown): void => {
    uncaught.push(error);
    controller.abort();
  };
  // These stay to the end of the process: a second Ctrl-C must not cut off the partial report either.
  for (const signal of SIGNALS) process.on(signal, onSignal);
  const otherHandlers = process.listeners("uncaughtException");
  process.removeAllListeners("uncaughtException").on("uncaughtException", onUncaught);
  try {
    const result = await work(controller.signal).catch((error: unknown) => {
      // Ctrl-C reaches child processes too, so any error may follow from it.
      if (controller.signal.aborted) return undefined;
      throw error;
    });
    if (uncaught.length > 0) throw uncaught[0];
    return result;
  } finally {
    process.off("uncaughtException", onUncaught);
    for (const handler of otherHandlers) process.on("uncaughtException", handler);
  }
}
