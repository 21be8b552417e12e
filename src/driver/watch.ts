// What a variant's server does in its slices and between them.
import type { SliceMeter, Usage } from "../probes/slice-meter.js";
import { clock } from "./clock.js";
import { Restlessness } from "./pausing.js";

/** Looking at a server's threads would take a tenth of the shortest slices, so a calm one is spared it for this long. */
const SPACING_MS = 15;

export class Watch {
  /** Set if the last slice left requests to a disk, and the server running. */
  leftDiskBusy = false;

  readonly #meter: SliceMeter;
  readonly #connections: number;
  readonly #restlessness = new Restlessness();
  /** At the start of this slice, and at the end of the last. Null if that was not watched. */
  #atResume: Usage | null = null;
  #atPause: Usage | null = null;
  #watchedAt = -Infinity;
  #waiting = 0;

  constructor(meter: SliceMeter, connections: number) {
    this.#meter = meter;
    this.#connections = connections;
  }

  get seesRestlessness(): boolean {
    return this.#restlessness.isHigh;
  }

  /** Learns what the server did in the pause that now ends, and decides whether to watch the next slice. */
  resume(pausedAt: number): void {
    const [now, before] = [clock(), this.#atPause];
    const isDue = this.#connections > 1 || now - this.#watchedAt >= SPACING_MS;
    const usage = isDue || before ? this.#meter.usage() : null;
    const pausedMs = now - pausedAt;
    const busyMs = usage && before ? (usage.serverCpuUs - before.serverCpuUs) / 1000 : 0;
    this.#restlessness.note(this.leftDiskBusy ? pausedMs : busyMs, pausedMs);
    this.#atResume = isDue || !this.#restlessness.isCalm ? usage : null;
    if (this.#atResume) this.#watchedAt = now;
  }

  /** Forgets the slice so far. */
  restart(): void {
    this.#atResume &&= this.#meter.usage();
  }

  /** Ends a slice, and gives its `waitingShare`. */
  pause(sliceMs: number): number {
    this.#atPause = this.#atResume && this.#meter.usage();
    return this.waitingShare(sliceMs, this.#atPause);
  }

  /** The share of the time in which the clients wait for something other than a CPU, as last seen. */
  waitingShare(sliceMs: number, usage: Usage | null = this.#meter.usage()): number {
    if (usage && this.#atResume) {
      const demandMs = (usage.demandUs - this.#atResume.demandUs) / 1000;
      this.#waiting = Math.max(0, 1 - demandMs / (sliceMs * this.#connections));
    }
    return this.#waiting;
  }
}
