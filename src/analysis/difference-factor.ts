/** David Gould's signed ratio of two times: 2 is twice as fast as the other, and -2 twice as slow. */
export function differenceFactor(seconds: number, otherSeconds: number): number {
  return seconds <= otherSeconds ? otherSeconds / seconds : -(seconds / otherSeconds);
}
