/** At most half the CPUs: the server needs the rest, and a thread that serves more connections sleeps less often. */
export function clientThreads(clients: number, cpuCount: number): number {
  return Math.min(clients, Math.max(1, Math.floor(cpuCount / 2)));
}
