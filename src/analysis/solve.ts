/** Where a rising function reaches 0, between 0.001 and 1e12. */
export function solve(rising: (x: number) => number): number {
  let [low, high] = [1e-3, 1e12];
  while (high / low > 1 + 1e-9) {
    const middle = Math.sqrt(low * high);
    if (rising(middle) < 0) low = middle;
    else high = middle;
  }
  return high;
}
