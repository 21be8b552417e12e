// Takes turns inside a worker that holds every variant's clients. Its CPU then never sleeps between slices.
import { MeterSource, type SliceMeter } from "../probes/slice-meter.js";
import { clock } from "./clock.js";
import { describeFailure } from "./failure.js";
import type { LegOutcome, Relay, Slice, SliceOutcome } from "./protocol.js";
import { slicesOf } from "./turns.js";

interface Runnable {
  run(slice: Slice): Promise<SliceOutcome>;
}

const source = new MeterSource();
const meters = new WeakMap<Runnable, SliceMeter>();

/** Returns early if a leg fails, so that the main thread hears of it at once. */
export async function runRelay(
  { turns, legs, loaded }: Relay,
  laneOf: (id: number) => Runnable,
): Promise<LegOutcome[]> {
  const runners = legs.map((leg, index) => {
    const lane = laneOf(leg.lane);
    const meter = meters.get(lane) ?? source.open(leg.target);
    meters.set(lane, meter);
    const outcome: Omit<LegOutcome, "costs"> = { seconds: leg.seconds, spent: false };
    return { leg, index, lane, meter, outcome };
  });
  const slices = slicesOf(turns, runners, ({ outcome }) => (outcome.spent ? null : outcome.seconds));
  for (const [{ leg, index, lane, meter, outcome }, seconds] of slices) {
    loaded[0] = index;
    try {
      const ran = await meter.slice(() => {
        const start = clock();
        return lane.run({
          start,
          deadline: start + seconds * 1000,
          elapsedMs: outcome.seconds * 1000,
          record: true,
          limitShare: 1,
          targets: null,
          holding: leg.holding.fill(0),
        });
      });
      outcome.seconds += ((leg.timed ? ran.headlineEnd : ran.end) - ran.start) / 1000;
      outcome.spent = ran.spent || leg.halt[0] !== 0;
      outcome.iterations = ran.iterations;
    } catch (error) {
      outcome.failure = describeFailure(error);
      break;
    }
    // The main thread halts a leg whose statement is overdue.
    if (leg.halt[0] !== 0) break;
  }
  return runners.map(({ outcome, meter }) => ({ ...outcome, costs: meter.costs() }));
}
