import type { VNode } from "preact";
import type { Verdict } from "../../../model/result.js";
import { formatSeconds } from "../../../model/units.js";
import type { Judgement } from "../data/page-data.js";

const SIGNS: Record<Verdict, string> = { slower: "▼", faster: "▲", same: "=", unsure: "?" };

interface BadgeProps {
  verdict: Verdict;
  title?: string | null;
  count?: number;
}

export function Badge({ verdict, title, count }: BadgeProps): VNode {
  return (
    <span class={`badge ${verdict}`} title={title ?? undefined}>
      <span aria-hidden="true">{SIGNS[verdict]} </span>
      {count === undefined ? verdict : `${count} ${verdict}`}
    </span>
  );
}

/** What stands behind a verdict, most telling first. */
export function reasons({ reason, evidence, secondsToSettle }: Judgement): string[] {
  return [
    ...(reason === null ? [] : [reason]),
    ...(secondsToSettle === null
      ? []
      : [`About ${formatSeconds(secondsToSettle)} more of measuring would settle it.`]),
    ...(evidence?.length === 0 ? ["Nothing that was measured differs from the baseline."] : (evidence ?? [])),
  ];
}
