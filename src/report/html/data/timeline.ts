import type { MeasuredSample, Series, TimedEvent } from "../../../model/sample.js";

/** Null where nothing was measured. */
export type Points = (number | null)[];

/** One kind of connection in one sample, over all clients, in buckets of whole seconds. */
export interface Trace {
  /** Where each bucket ends on the sample's clock. */
  ends: number[];
  /** The worst and the best second of the clients' summed rate. */
  low: Points;
  high: Points;
  /** The worst and the best second of any one client. Empty if there is only one. */
  clientLow: Points;
  clientHigh: Points;
  slowestUs: Points;
}

export interface Lap {
  variant: number;
  events: TimedEvent[];
  traces: Partial<Record<Series["of"], Trace>>;
}

/** A round, as long as its longest sample. */
export interface TimelineRound {
  round: number;
  seconds: number;
  laps: Lap[];
}

/** The rate over a shorter stub of a last second is mostly noise, so the stub joins the second before it. */
const SHORTEST_TAIL_SECONDS = 0.5;

function extreme(values: Points, pick: (a: number, b: number) => number): number | null {
  let best: number | null = null;
  for (const value of values) if (value !== null) best = best === null ? value : pick(best, value);
  return best;
}

/** One extreme for every `width` values, so that no stall or spike is averaged away. */
function thin(values: Points, width: number, pick: (a: number, b: number) => number): Points {
  return Array.from({ length: Math.ceil(values.length / width) }, (_, bucket) =>
    extreme(values.slice(bucket * width, (bucket + 1) * width), pick),
  );
}

function secondEnds(seconds: number): number[] {
  const count = Math.max(1, Math.ceil(seconds - SHORTEST_TAIL_SECONDS));
  return Array.from({ length: count }, (_, index) => (index === count - 1 ? seconds : index + 1));
}

function fold(into: Points, index: number, value: number, pick: (a: number, b: number) => number): void {
  const held = into[index] ?? null;
  into[index] = held === null ? value : pick(held, value);
}

function add(a: number, b: number): number {
  return a + b;
}

function rounded(values: Points): Points {
  return values.map((value) => (value === null ? null : Number(value.toPrecision(3))));
}

export function trace(clients: readonly Series[], seconds: number, width: number): Trace {
  const ends = secondEnds(seconds);
  const last = ends.length - 1;
  const blank = (): Points => ends.map(() => null);
  const [total, clientLow, clientHigh, slowestUs] = [blank(), blank(), blank(), blank()];
  for (const { counts, maxUs } of clients) {
    const finishedEarly = counts.length <= last;
    for (let second = 0; second < Math.min(counts.length, ends.length); second++) {
      const count = second < last ? (counts[second] ?? 0) : counts.slice(last).reduce(add, 0);
      const rate = count / ((ends[second] ?? seconds) - second);
      fold(total, second, rate, add);
      fold(clientHigh, second, rate, Math.max);
      // A client that ran out of work part of the way through a second did not stall in it.
      if (!finishedEarly || second < counts.length - 1) fold(clientLow, second, rate, Math.min);
    }
    maxUs.forEach((us, second) => {
      if (us !== null) fold(slowestUs, Math.min(second, last), us, Math.max);
    });
  }
  const several = clients.length > 1;
  return {
    ends: thin(ends, width, Math.max).map((end) => Number((end ?? seconds).toFixed(4))),
    low: rounded(thin(total, width, Math.min)),
    high: rounded(thin(total, width, Math.max)),
    clientLow: several ? rounded(thin(clientLow, width, Math.min)) : [],
    clientHigh: several ? rounded(thin(clientHigh, width, Math.max)) : [],
    slowestUs: rounded(thin(slowestUs, width, Math.max)),
  };
}

/** Ends each series with the last second in which it counted anything. */
export function withoutIdleEnds(sample: MeasuredSample): MeasuredSample {
  const series = sample.series.map((one) => ({
    ...one,
    counts: one.counts.slice(0, one.counts.findLastIndex((count) => count > 0) + 1),
  }));
  return { ...sample, series };
}

/** Joins events of a kind that lie closer than `gap`, since a chart could not tell them apart. */
function joinEvents(events: readonly TimedEvent[], gap: number): TimedEvent[] {
  const joined: TimedEvent[] = [];
  for (const event of events.toSorted((a, b) => a.start - b.start)) {
    const previous = joined.findLast(({ kind }) => kind === event.kind);
    if (previous && event.start - previous.end < gap) {
      previous.end = Math.max(previous.end, event.end);
      if (previous.detail !== event.detail) previous.detail = "several";
    } else joined.push({ ...event });
  }
  return joined;
}

/** The samples of one test, round after round, in about `buckets` buckets for each variant. */
export function timeline(
  samples: readonly MeasuredSample[],
  variants: readonly string[],
  buckets: number,
): TimelineRound[] {
  const timed = samples.filter((sample) => sample.series.length > 0 && (sample.seconds ?? 0) > 0);
  const rounds = [...new Set(timed.map((sample) => sample.round))]
    .sort((a, b) => a - b)
    .map((round) => {
      const own = timed.filter((sample) => sample.round === round);
      return { round, own, seconds: Math.max(...own.map((sample) => sample.seconds ?? 0)) };
    });
  const secondsPerBucket = rounds.reduce((sum, round) => sum + round.seconds, 0) / buckets;
  return rounds.map(({ round, own, seconds }) => ({
    round,
    seconds,
    laps: own.map((sample) => ({
      variant: variants.indexOf(sample.variant),
      events: joinEvents(sample.events, secondsPerBucket),
      traces: Object.fromEntries(
        [...new Set(sample.series.map((series) => series.of))].map((of) => {
          const clients = sample.series.filter((series) => series.of === of);
          return [of, trace(clients, sample.seconds ?? seconds, Math.ceil(secondsPerBucket))];
        }),
      ),
    })),
  }));
}
