// The HTML page bundles this file too, so it must not import Node's modules.
import type { Section } from "../document.js";
import { classicSections } from "./classic.js";
import { connectSections } from "./connect.js";
import type { Slice } from "./slices.js";

/** What a suite adds to the usual comparison. `width`: the characters that the variants' names may take in a header. */
export function suiteSections(suite: string, slice: Slice, baseline: string, width?: number): Section[] {
  if (suite === "classic") return classicSections(slice, baseline, width);
  return suite === "connect" ? connectSections(slice) : [];
}
