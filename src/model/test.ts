/** What a report needs to know about a test. A run stores it, so that reports need no suite. */
export interface TestInfo {
  name: string;
  label: string;
  group: string;
  /** The place in reports, which need not be the place in the run. */
  order: number;
  /** What operations and rates count, such as "statements" or "rows". */
  unit: string;
  /** What one iteration does, with its key distribution. */
  description: string;
  /** How it draws its keys, such as "uniform". Absent if it draws none, or a script does. */
  keys?: string;
  /** The kind of statement that the rate is about, where a test runs several kinds side by side. */
  headline: "insert" | "query" | null;
}
