// The colouring of Mark Callaghan's Insert Benchmark reports. Each rule looks at one column.

export type Colour = "red" | "green" | "grey" | "yellow" | "blue" | null;

export interface Throughput {
  rate: number;
  missedSla: boolean;
}

/** The original compares whole numbers, and truncates the quarter. */
export function throughputColour(cell: Throughput, column: readonly Throughput[]): Colour {
  const value = Math.round(cell.rate);
  const low = Math.min(...column.map(({ rate }) => Math.round(rate)));
  const high = Math.max(
    0,
    ...column.filter(({ missedSla }) => !missedSla).map(({ rate }) => Math.round(rate)),
  );
  const quarter = Math.trunc((high - low) / 4);
  if (value <= low + quarter && low < 0.8 * high) return "red";
  if (cell.missedSla) return "grey";
  return value >= high - quarter ? "green" : null;
}

export function relativeColour(ratio: number): Colour {
  const percent = Math.round(100 * ratio);
  if (percent > 105) return "blue";
  return percent < 95 ? "yellow" : null;
}

export function slowestColour(value: number, column: readonly number[]): Colour {
  const low = Math.min(...column);
  const high = Math.max(...column);
  const quarter = (high - low) / 4;
  if (value >= high - quarter) return "red";
  return value <= low + quarter && low < 0.8 * high ? "green" : null;
}

/** A bucket's grey, from 0 to 20: a step for every 5 percentage points. */
export function bucketShade(count: number, total: number): number {
  return Math.floor((20 * count) / total);
}
