// What one variant's slices cost, read at their boundaries by whichever thread switches them.
import { addHost, type HostProbe, type HostReading, openHostProbe, subtractHost } from "./host.js";
import { openProcessTreeProbe, type ProcessTreeProbe } from "./process-tree.js";

export interface SliceCosts {
  clientCpuUs: number;
  /** Null before the first slice. */
  machine: HostReading | null;
  /** What the server used between its slices. Null if its processes are not watched. */
  idleCpuUs: number | null;
}

export class SliceMeter {
  readonly #host: HostProbe;
  readonly #server: ProcessTreeProbe | null;
  #clientCpuUs = 0;
  #machine: HostReading | null = null;
  #idleCpuUs = 0;
  #serverCpuUs = 0;

  constructor(host: HostProbe, server: ProcessTreeProbe | null) {
    this.#host = host;
    this.#server = server;
    this.#serverCpuSinceLast();
  }

  /** Running totals. */
  costs(): SliceCosts {
    this.#idleCpuUs += this.#serverCpuSinceLast();
    const idleCpuUs = this.#server && this.#idleCpuUs;
    return { clientCpuUs: this.#clientCpuUs, machine: this.#machine, idleCpuUs };
  }

  slice<T>(run: () => Promise<T>): Promise<T> {
    return this.notIdle(async () => {
      const hostBefore = this.#host.read();
      const clientBefore = process.cpuUsage();
      const result = await run();
      const { user, system } = process.cpuUsage(clientBefore);
      this.#clientCpuUs += user + system;
      this.#machine = addHost(this.#machine, subtractHost(this.#host.read(), hostBefore));
      return result;
    });
  }

  /** Work that the server was asked for, so that it is no idle-time work. */
  async notIdle<T>(run: () => Promise<T>): Promise<T> {
    this.#idleCpuUs += this.#serverCpuSinceLast();
    const result = await run();
    this.#serverCpuSinceLast();
    return result;
  }

  #serverCpuSinceLast(): number {
    const before = this.#serverCpuUs;
    this.#serverCpuUs = this.#server?.cpuUs() ?? 0;
    return this.#serverCpuUs - before;
  }
}

/** What another thread needs to open the same probes. */
export interface MeterTarget {
  dataDir: string;
  /** Null for a server that rqps did not start. */
  pid: number | null;
  housekeepingPids: number[];
}

/** Opens meters on a thread that has no probes of its own. It keeps them, because opening one scans /proc. */
export class MeterSource {
  #host: HostProbe | null = null;
  readonly #servers = new Map<number, ProcessTreeProbe | null>();

  open({ dataDir, pid, housekeepingPids }: MeterTarget): SliceMeter {
    this.#host ??= openHostProbe(dataDir);
    if (pid === null) return new SliceMeter(this.#host, null);
    if (!this.#servers.get(pid)?.read()) {
      this.#forgetStopped();
      this.#servers.set(
        pid,
        openProcessTreeProbe(pid, () => housekeepingPids),
      );
    }
    return new SliceMeter(this.#host, this.#servers.get(pid) ?? null);
  }

  #forgetStopped(): void {
    for (const [pid, probe] of this.#servers) {
      if (probe?.read()) continue;
      probe?.close();
      this.#servers.delete(pid);
    }
  }
}
