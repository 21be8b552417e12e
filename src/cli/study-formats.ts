// Calibration and the doctor print no report of a run, so they have formats of their own.
import { CATALOGUE } from "../api/catalogue.js";
import { type Catalogue, KEYS, type Key } from "../experiment/index.js";
import { print } from "./terminal.js";

export const STUDY_CATALOGUE: Catalogue = { ...CATALOGUE, formats: ["text", "json"] };

export const STUDY_FORMAT_KEY: Key = { ...KEYS.format, help: "text or json (default: text)" };

export function printStudy<Study>(
  study: Study,
  format: string | null | undefined,
  describe: (study: Study) => string,
): Promise<void> {
  return print(format === "json" ? JSON.stringify(study, null, 2) : describe(study));
}
