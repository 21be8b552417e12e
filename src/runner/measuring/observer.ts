import { combine, subtract } from "../../common/counts.js";
import type { Load } from "../../driver/load.js";
import type { WindowOutcome } from "../../driver/protocol.js";
import type { Counters, ProcessCounters } from "../../model/counters.js";
import type { BufferCounts } from "../../model/engine.js";
import type { MeasuredSample } from "../../model/sample.js";
import type { MeterTarget } from "../../probes/slice-meter.js";
import type { LiveVariant } from "./live-variant.js";

const UNCOUNTED: BufferCounts = { bufferHits: null, bufferReads: null };

function difference(after: number | null, before: number | null): number | null {
  return after === null || before === null || after < before ? null : after - before;
}

function movedOn(start: number | null, from: number | null, to: number | null): number | null {
  const distance = difference(to, from);
  return start === null || distance === null ? null : start + distance;
}

function total(counts: number[]): number {
  return counts.reduce((sum, count) => sum + count, 0);
}

/** Between two anchors the slices are spread evenly, so wall time maps onto the variant's clock in proportion. */
function onOwnClock(anchors: WindowOutcome["anchors"], epochSeconds: number): number {
  const epochMs = epochSeconds * 1000;
  const before = anchors.findLast((anchor) => anchor.epochMs <= epochMs);
  const after = anchors.find((anchor) => anchor.epochMs > epochMs);
  if (!before || !after) return before?.seconds ?? 0;
  const share = (epochMs - before.epochMs) / (after.epochMs - before.epochMs);
  return before.seconds + share * (after.seconds - before.seconds);
}

/** The time that a sample can spare for counting buffers. */
export type Spare = "seconds" | "milliseconds" | "nothing";

export type Observation = Required<Pick<MeasuredSample, "counters" | "events" | "waits" | "slices">>;

/**
 * Watches one server through one test. The server's own counters span the whole window; those of the host
 * and the client are summed over its own slices.
 */
export class Observer {
  readonly #live: LiveVariant;
  readonly #waits: Record<string, number> = {};
  #countsBuffers = true;
  #buffersBefore = UNCOUNTED;
  #buffersAfter: BufferCounts | null = null;
  #walBefore: number | null = null;
  #walBytes: number | null = null;
  #iterationsBefore = 0;
  #processBefore: ProcessCounters | null = null;
  #work: ProcessCounters | null = null;
  #window: WindowOutcome | null = null;
  #memory: Counters["memory"] = null;

  constructor(live: LiveVariant) {
    this.#live = live;
  }

  /** Where sessions publish statistics only as they close, the buffer counts span the sessions' lives. */
  get #countsWholeSessions(): boolean {
    return this.#live.server.flushStatisticsSql === null;
  }

  /** Counts over whole sessions take most of a second to arrive, and the others a few milliseconds. */
  async beforeConnecting(spare: Spare): Promise<void> {
    this.#countsBuffers = spare === "seconds" || (spare === "milliseconds" && !this.#countsWholeSessions);
    if (this.#countsBuffers && this.#countsWholeSessions)
      this.#buffersBefore = await this.#live.server.bufferCounts();
  }

  async beforeWindow(load: Load): Promise<void> {
    this.#buffersBefore = (await this.#flushedBufferCounts(load)) ?? this.#buffersBefore;
    this.#walBefore = await this.#live.server.walBytes();
  }

  openWindow({ iterations }: Load): void {
    this.#iterationsBefore = total(iterations);
    this.#processBefore = this.#process();
  }

  /** Only a server that has rivals needs watching between its slices. */
  meterTarget(dataDir: string, hasRivals: boolean): MeterTarget {
    const { server } = this.#live;
    return { dataDir, pid: hasRivals ? server.pid : null, housekeepingPids: server.housekeepingPids() };
  }

  /** Does work inside the window whose cost is not the test's: the window's start moves on by as much. */
  async without(work: () => Promise<void>, load: Load): Promise<void> {
    const { server } = this.#live;
    const before = this.#process();
    const [walBefore, buffersBefore] = [await server.walBytes(), await this.#flushedBufferCounts(load)];
    await work();
    const [walAfter, buffersAfter] = [await server.walBytes(), await this.#flushedBufferCounts(load)];
    const after = this.#process();
    const spent = combine(buffersAfter ?? {}, buffersBefore ?? {}, difference);
    this.#buffersBefore = combine(this.#buffersBefore, spent, (start, distance) => start + distance);
    this.#walBefore = movedOn(this.#walBefore, walBefore, walAfter);
    this.#processBefore = subtract(this.#processBefore, subtract(before, after));
  }

  /** Finds processes that will have exited before the window closes. */
  watchProcesses(): void {
    this.#live.probe?.read();
  }

  async sampleWaits(): Promise<void> {
    for (const wait of await this.#live.server.currentWaits())
      this.#waits[wait] = (this.#waits[wait] ?? 0) + 1;
  }

  closeWindow(outcome: WindowOutcome): void {
    this.#work = subtract(this.#process(), this.#processBefore);
    this.#window = outcome;
  }

  /** `withMemory` costs milliseconds, which matters only to very short samples. */
  async afterWindow(load: Load, withMemory: boolean): Promise<void> {
    const { server, probe } = this.#live;
    this.#walBytes = difference(await server.walBytes(), this.#walBefore);
    this.#buffersAfter = await this.#flushedBufferCounts(load);
    if (withMemory) this.#memory = probe?.memory() ?? null;
  }

  /** Call once the sessions have ended. */
  async result(totals: {
    ops: number;
    recordedIterations: number;
    everyIteration: number;
    withSizes: boolean;
    briefSessions: boolean;
  }): Promise<Observation> {
    const { server } = this.#live;
    const { costs, anchors, iterations, slices } = this.#window as WindowOutcome;
    const buffers = this.#buffersAfter ?? (this.#countsBuffers ? await server.bufferCounts() : UNCOUNTED);
    // Lead-in and run-out are whole iterations of the same work, so the sample's share of the costs is known.
    const shareOf = (count: number): number => Math.min(1, totals.recordedIterations / count);
    const share = shareOf(total(iterations) - this.#iterationsBefore);
    const part = (amount: number | null): number | null => amount && amount * share;
    const work = this.#work;
    // This machine is only the client of a server that rqps did not start. Even a local address may be a tunnel.
    const machine = server.pid === null ? null : costs.machine;
    const counters: Counters = {
      clientCpuUs: part(costs.clientCpuUs),
      host: machine?.host ?? null,
      device: machine?.device ?? null,
      server: work && {
        ...combine(work, work, part),
        ...(totals.briefSessions && { contextSwitches: null }),
      },
      memory: this.#memory,
      database: {
        walBytes: part(this.#walBytes),
        ...combine(buffers, this.#buffersBefore, difference),
        bufferOps: totals.ops / (this.#countsWholeSessions ? shareOf(totals.everyIteration) : share),
      },
      sizes: totals.withSizes ? await server.sizes() : null,
    };
    const [from = 0, to = 0] = [anchors[0], anchors.at(-1)].map((anchor) => (anchor?.epochMs ?? 0) / 1000);
    const events = (await server.events(from, to)).map((event) => ({
      ...event,
      start: onOwnClock(anchors, event.start),
      end: onOwnClock(anchors, event.end),
    }));
    return { counters, events, waits: this.#waits, slices };
  }

  #process(): ProcessCounters | null {
    return this.#live.probe?.read() ?? null;
  }

  async #flushedBufferCounts(load: Load): Promise<BufferCounts | null> {
    const { server } = this.#live;
    if (server.flushStatisticsSql === null || !this.#countsBuffers) return null;
    await load.execute(server.flushStatisticsSql);
    return server.bufferCounts();
  }
}
