import type { Verdict } from "../../../model/result.js";
import type { TestCase } from "../data/page-data.js";
import { judged, type View } from "./view.js";

export const ORDERS = ["Suite order", "Slowest first", "Fastest first", "Name"] as const;

export interface Arrangement {
  search: string;
  verdict: Verdict | null;
  variant: number | null;
  order: (typeof ORDERS)[number];
}

/** A test, with those of its variants that pass the filters. The baseline is not among them. */
export interface Entry {
  testCase: TestCase;
  variants: number[];
}

export function arrange(view: View, { search, verdict, variant, order }: Arrangement): Entry[] {
  const needle = search.trim().toLowerCase();
  const entries = view.data.cases
    .filter(({ test }) =>
      [test.name, test.label, test.group].some((text) => text.toLowerCase().includes(needle)),
    )
    .map((testCase) => ({
      testCase,
      variants: [...view.names.keys()].filter(
        (other) =>
          other !== view.baseline &&
          (variant === null || other === variant) &&
          (verdict === null || judged(view, testCase, other)?.verdict === verdict),
      ),
    }))
    .filter(({ variants }) => verdict === null || variants.length > 0);
  if (order === "Suite order") return entries;
  if (order === "Name") {
    return entries.sort((a, b) =>
      a.testCase.test.label.localeCompare(b.testCase.test.label, "en", { numeric: true }),
    );
  }
  const sign = order === "Slowest first" ? 1 : -1;
  const rank = ({ testCase, variants }: Entry): number =>
    Math.min(
      Number.MAX_VALUE,
      ...variants
        .flatMap((other) => judged(view, testCase, other)?.estimate ?? [])
        .map((ratio) => sign * ratio),
    );
  return entries.sort((a, b) => rank(a) - rank(b));
}
