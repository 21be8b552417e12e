import { closest } from "fastest-levenshtein";

const LONGEST_COMPARED = 200;

/** The valid choice that is most like a mistyped word, whatever its letter case. */
export function nearest(word: string, choices: readonly string[]): string | undefined {
  if (choices.length === 0) return undefined;
  const lowered = choices.map((choice) => choice.toLowerCase());
  return choices[lowered.indexOf(closest(word.slice(0, LONGEST_COMPARED).toLowerCase(), lowered))];
}

export function didYouMean(word: string, choices: readonly string[]): string {
  const choice = nearest(word, choices);
  return choice === undefined ? "" : `Did you mean "${choice}"?`;
}
