// The two tables of David Gould's 1998 study, turned so that each test keeps its full label.
import { groupBy } from "../../analysis/cells.js";
import { differenceFactor } from "../../analysis/difference-factor.js";
import type { Result } from "../../model/result.js";
import type { Block, Phrase, Section } from "../document.js";
import { formatFixed, MISSING } from "../numbers.js";
import { columnName, MARK_LEGEND, marked, type Slice } from "./slices.js";

/** What an 80-column terminal has left beside the longest label. */
const ROOM_FOR_NAMES = 34;

/** The mean of one run of the test, from connecting to disconnecting. */
function secondsOf(result: Result | undefined): number | null {
  return result?.latencyUs ? result.latencyUs.mean / 1e6 : null;
}

/** Two decimals, as published, or three digits of today's shorter times. */
function formatTime(seconds: number | null): string {
  return seconds !== null && seconds < 1 ? seconds.toPrecision(3) : formatFixed(seconds, 2);
}

function factorCell(result: Result | undefined, baseline: Result | undefined): Phrase {
  const [own, other] = [secondsOf(result), secondsOf(baseline)];
  if (own === null || other === null || !result?.relative) return MISSING;
  return marked(differenceFactor(own, other).toFixed(2), result.relative.verdict);
}

export function classicSections({ results }: Slice, baseline: string, width = ROOM_FOR_NAMES): Section[] {
  if (!results.some(secondsOf)) return [];
  const variants = [...new Set(results.map(({ variant }) => variant))];
  const rivals = variants.filter((name) => name !== baseline);
  const named = variants.join("  ").length <= width;
  const heading = (name: string): string => (named ? name : columnName(variants.indexOf(name)));
  const grid = (
    names: string[],
    cellOf: (of: (name: string) => Result | undefined, name: string) => Phrase,
  ): Block[] => [
    { kind: "list", lines: named ? [] : names.map((name) => `${heading(name)}: ${name}`) },
    {
      kind: "table",
      header: ["test", ...names.map(heading)],
      rows: [...groupBy(results, ({ label }) => label)].map(([label, row]) => ({
        cells: [
          label,
          ...names.map((name) => cellOf((wanted) => row.find(({ variant }) => variant === wanted), name)),
        ],
      })),
    },
  ];
  const note = (text: string): Block => ({ kind: "lines", lines: [{ text, tone: "quiet" }] });
  const times: Section = {
    title: "Results summary (times in seconds)",
    rank: "overview",
    blocks: [
      ...grid(variants, (of, name) => formatTime(secondsOf(of(name)))),
      note("The mean of one run of each test, its connection included."),
    ],
  };
  const factors: Section = {
    title: `Difference factors against ${baseline} (+ is faster)`,
    rank: "overview",
    blocks: [
      ...grid(rivals, (of, name) => factorCell(of(name), of(baseline))),
      note(`The longer time over the shorter. ${MARK_LEGEND}`),
    ],
  };
  return rivals.length > 0 ? [times, factors] : [times];
}
