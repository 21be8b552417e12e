import { RunError } from "../../model/errors.js";
import type { Setting } from "../../model/experiment.js";
import { problemWith, reasonFor } from "./settings.js";

export interface Started<T> {
  outcome: T;
  /** The settings that it started with. */
  remaining: Setting[];
  problems: string[];
}

/**
 * Starts a server, for which `attempt` gives a description or the words of its refusal.
 * If it refuses, the culprit is the setting whose absence changes the refusal.
 */
export async function startWithoutCulprits<T extends object>(
  variant: string,
  settings: Setting[],
  attempt: (settings: Setting[]) => Promise<T | string>,
): Promise<Started<T>> {
  const problems: string[] = [];
  const gist = (refusal: T | string): string =>
    typeof refusal === "string" ? refusal.replace(/\d+|server-\w+/g, "") : "";
  let remaining = settings;
  let outcome = await attempt(remaining);
  while (typeof outcome === "string") {
    const refusal = outcome;
    const isNamed = ({ name, value }: Setting): number =>
      Number(refusal.replace(/[ -]/g, "_").includes(name)) + Number(refusal.includes(`'${value}'`));
    const isUsers = ({ source }: Setting): number => Number(source !== "base");
    for (const suspect of remaining.toSorted((a, b) => isUsers(b) - isUsers(a) || isNamed(b) - isNamed(a))) {
      const others = remaining.filter((setting) => setting !== suspect);
      const without = await attempt(others);
      if (gist(without) === gist(refusal)) continue;
      problems.push(
        problemWith(variant, suspect, `the server does not start with it: ${reasonFor(suspect, refusal)}`),
      );
      [remaining, outcome] = [others, without];
      break;
    }
    if (outcome === refusal) {
      throw new RunError(
        [...problems, `Variant "${variant}": the server does not start: ${refusal}`].join("\n"),
      );
    }
  }
  return { outcome, remaining, problems };
}
