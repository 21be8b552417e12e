import type { Load } from "../driver/load.js";
import type { Counters, ProcessCounters } from "../model/counters.js";
import type { BufferCounts } from "../model/engine.js";
import type { TimedEvent } from "../model/sample.js";
import type { HostProbe } from "../probes/host.js";
import { subtractProcess } from "../probes/process-tree.js";
import { type MeterTarget, type SliceCosts, SliceMeter } from "../probes/slice-meter.js";
import type { Participant } from "./participant.js";

function difference(after: number | null, before: number | null): number | null {
  return after === null || before === null || after < before ? null : after - before;
}

function movedOn(start: number | null, from: number | null, to: number | null): number | null {
  const distance = difference(to, from);
  return start === null || distance === null ? null : start + distance;
}

interface Edge {
  epochSeconds: number;
  process: ProcessCounters | null;
}

export interface Observation {
  counters: Counters;
  events: TimedEvent[];
  waits: Record<string, number>;
}

/**
 * Watches one server through one test. The server's own counters span the whole window, its idle
 * slices included; those of the host and the client are summed over its own slices.
 */
export class Observer {
  readonly #participant: Participant;
  readonly #host: HostProbe;
  readonly #waits: Record<string, number> = {};
  #buffersBefore: BufferCounts = { bufferHits: null, bufferReads: null };
  #buffersAfter: BufferCounts | null = null;
  #walBefore: number | null = null;
  #walBytes: number | null = null;
  #opened: Edge | null = null;
  #closed: Edge | null = null;
  #meter: SliceMeter | null = null;
  #costs: SliceCosts | null = null;
  #memory: Counters["memory"] = null;

  constructor(participant: Participant, host: HostProbe) {
    this.#participant = participant;
    this.#host = host;
  }

  /** Where sessions publish statistics only as they close, the buffer counts span the sessions' lives. */
  get countsWholeSessions(): boolean {
    return this.#participant.server.flushStatisticsSql === null;
  }

  async beforeConnecting(): Promise<void> {
    if (this.countsWholeSessions) this.#buffersBefore = await this.#participant.server.bufferCounts();
  }

  async beforeWindow(load: Load): Promise<void> {
    this.#buffersBefore = (await this.#flushedBufferCounts(load)) ?? this.#buffersBefore;
    this.#walBefore = await this.#participant.server.walBytes();
  }

  /** `shared`: other servers are up. */
  openWindow(shared: boolean): void {
    this.#opened = this.#edge();
    this.#meter = new SliceMeter(this.#host, shared ? this.#participant.probe : null);
  }

  slice(run: () => Promise<void>): Promise<void> {
    return (this.#meter as SliceMeter).slice(run);
  }

  /** For a worker that meters the slices itself. */
  meterTarget(dataDir: string): MeterTarget {
    const { server } = this.#participant;
    return { dataDir, pid: server.pid, housekeepingPids: server.housekeepingPids() };
  }

  /** Takes that worker's running totals in place of its own. */
  adopt(costs: SliceCosts | undefined): void {
    this.#costs = costs ?? null;
  }

  /** Does work inside the window whose cost is not the test's: the window's start moves on by as much. */
  async without(work: () => Promise<void>, load: Load): Promise<void> {
    const { server } = this.#participant;
    const before = this.#edge();
    const [walBefore, buffersBefore] = [await server.walBytes(), await this.#flushedBufferCounts(load)];
    await (this.#meter as SliceMeter).notIdle(work);
    const [walAfter, buffersAfter] = [await server.walBytes(), await this.#flushedBufferCounts(load)];
    const after = this.#edge();
    const buffers = (count: keyof BufferCounts): number | null =>
      movedOn(this.#buffersBefore[count], buffersBefore?.[count] ?? null, buffersAfter?.[count] ?? null);
    this.#buffersBefore = { bufferHits: buffers("bufferHits"), bufferReads: buffers("bufferReads") };
    this.#walBefore = movedOn(this.#walBefore, walBefore, walAfter);
    const opened = this.#opened as Edge;
    opened.process = subtractProcess(opened.process, subtractProcess(before.process, after.process));
  }

  /** Finds processes that will have exited before the window closes. */
  watchProcesses(): void {
    this.#participant.probe?.read();
  }

  async sampleWaits(): Promise<void> {
    for (const wait of await this.#participant.server.currentWaits())
      this.#waits[wait] = (this.#waits[wait] ?? 0) + 1;
  }

  closeWindow(): void {
    this.#closed = this.#edge();
    this.#costs ??= (this.#meter as SliceMeter).costs();
  }

  /** `withMemory` costs milliseconds, which matters only to very short samples. */
  async afterWindow(load: Load, withMemory: boolean): Promise<void> {
    const { server, probe } = this.#participant;
    this.#walBytes = difference(await server.walBytes(), this.#walBefore);
    this.#buffersAfter = await this.#flushedBufferCounts(load);
    if (withMemory) this.#memory = probe?.memory() ?? null;
  }

  /** Call once the sessions have ended. `rivalSeconds` is null if no other server was up. */
  async result(totals: {
    seconds: number;
    bufferOps: number;
    rivalSeconds: number | null;
    withSizes: boolean;
    briefSessions: boolean;
  }): Promise<Observation> {
    const { server } = this.#participant;
    const [opened, closed] = [this.#opened as Edge, this.#closed as Edge];
    const buffers = this.#buffersAfter ?? (await server.bufferCounts());
    const costs = this.#costs as SliceCosts;
    const work = subtractProcess(closed.process, opened.process);
    // This machine is only the client of a server that rqps did not start. Even a local address may be a tunnel.
    const machine = server.pid === null ? null : costs.machine;
    const counters: Counters = {
      clientCpuUs: costs.clientCpuUs,
      host: machine?.host ?? null,
      device: machine?.device ?? null,
      server: work && totals.briefSessions ? { ...work, contextSwitches: null } : work,
      memory: this.#memory,
      database: {
        walBytes: this.#walBytes,
        bufferHits: difference(buffers.bufferHits, this.#buffersBefore.bufferHits),
        bufferReads: difference(buffers.bufferReads, this.#buffersBefore.bufferReads),
        bufferOps: totals.bufferOps,
      },
      sizes: totals.withSizes ? await server.sizes() : null,
      idle:
        totals.rivalSeconds === null || costs.idleCpuUs === null
          ? null
          : { seconds: totals.rivalSeconds, cpuUs: costs.idleCpuUs },
    };
    // Slices are spread evenly over the window, so wall time maps onto the variant's clock in proportion.
    const onOwnClock = (epochSeconds: number): number => {
      const share =
        (epochSeconds - opened.epochSeconds) / Math.max(1e-3, closed.epochSeconds - opened.epochSeconds);
      return Math.min(1, Math.max(0, share)) * totals.seconds;
    };
    const events = await server.events(opened.epochSeconds, closed.epochSeconds);
    return {
      counters,
      events: events.map((event) => ({
        ...event,
        start: onOwnClock(event.start),
        end: onOwnClock(event.end),
      })),
      waits: this.#waits,
    };
  }

  #edge(): Edge {
    const { probe } = this.#participant;
    return { epochSeconds: Date.now() / 1000, process: probe?.read() ?? null };
  }

  async #flushedBufferCounts(load: Load): Promise<BufferCounts | null> {
    const { server } = this.#participant;
    if (server.flushStatisticsSql === null) return null;
    await load.execute(server.flushStatisticsSql);
    return server.bufferCounts();
  }
}
