/** One rate, as some file states it. */
export interface ImportedResult {
  file: string;
  line: number;
  variant: string;
  test: string;
  clients: number;
  round: number;
  rate: number;
  /** What the rate counts, if the file tells. */
  unit: string | null;
  ops: number | null;
  /** Transactions that the tool reports as failed, and as done. */
  transactions: { failed: number; done: number } | null;
  /** Options that change what the rate means, such as pgbench's scale. */
  setup: string;
}

/** A run in a benchmark tool's output, which names neither variant nor round. */
export type ToolResult = Omit<ImportedResult, "file" | "variant" | "round">;

/** Notes a problem on a line of the file being read. */
export type Complain = (line: number, problem: string) => void;

/** Quotes a user's text in a message, short and without control characters. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}...` : text);
}
