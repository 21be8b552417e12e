import type { Comparison, Judgement, PageData, TestCase } from "../data/page-data.js";

/** The run, seen from the chosen baseline. */
export interface View {
  data: PageData;
  names: string[];
  baseline: number;
  comparison: Comparison;
}

export interface ViewProps {
  view: View;
}

export interface CaseProps extends ViewProps {
  testCase: TestCase;
}

export function clientCounts({ cases }: PageData): number[] {
  return [...new Set(cases.map(({ clients }) => clients))].sort((a, b) => a - b);
}

/** How a variant compares with the baseline in one test. Null for the baseline itself. */
export function judged(view: View, testCase: TestCase, variant: number): Judgement | null {
  return view.comparison.judgements[testCase.index]?.[variant] ?? null;
}
