import type { Stream } from "../model/statement.js";

/** Keeps a product that is whole but for rounding from counting as one more. */
const ROUNDING = 1e-9;

/** The time that a paced stream's iterations stand for: the step's, rounded up to whole intervals. */
export function pacedSeconds(pace: number, stepSeconds: number): number {
  return Math.ceil(stepSeconds * pace - ROUNDING) / pace;
}

/** Spreads the clients' writes over an interval, as far as leaves every client's last one inside the step. */
export function firstDueMs({ pace }: Stream, stepMs: number | null, clientShare: number): number {
  if (!pace || stepMs === null) return 0;
  const lastDueMs = (pacedSeconds(pace, stepMs / 1000) - 1 / pace) * 1000;
  return (stepMs - lastDueMs) * clientShare;
}
