import { Random } from "./random.js";

/** 1..count in an order that depends on nothing but its name. */
export function shuffle(count: number, order: string): Int32Array {
  const random = new Random(order);
  const values = new Int32Array(count);
  for (let filled = 0; filled < count; filled++) {
    const place = random.below(filled + 1);
    values[filled] = values[place] as number;
    values[place] = filled + 1;
  }
  return values;
}
