import { existsSync, readdirSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { codeOf, InputError } from "../model/errors.js";
import type { Setting } from "../model/experiment.js";
import { readTextFile } from "../model/text-file.js";
import { LIMITS } from "./limits.js";
import { type Assignment, INCLUDE_DIRECTIVE, parseOverlayLine } from "./overlay-syntax.js";
import { Problems } from "./problems.js";

const MYSQL_SECTION = /^\s*\[(mysql|mariadb|client|server)[\w.-]*\]/i;
/** A file with more faults than this is not an overlay at all. */
const MOST_PROBLEMS = 10;

interface Reading {
  settings: Map<string, Setting>;
  problems: Problems;
  files: number;
}

function includedFiles({ name, value }: Assignment, from: string): string[] {
  if (value.trim() === "") throw new InputError(`${name} needs a path.`);
  const path = isAbsolute(value) ? value : join(dirname(from), value);
  if (name === "include") return [path];
  if (name === "include_if_exists") return existsSync(path) ? [path] : [];
  try {
    return readdirSync(path, { withFileTypes: true })
      .filter((entry) => !entry.isDirectory() && /^[^.].*\.conf$/.test(entry.name))
      .map((entry) => join(path, entry.name))
      .sort();
  } catch (error) {
    throw new InputError(`The folder ${path} cannot be read (${codeOf(error)}). Check the path.`);
  }
}

function readInto(reading: Reading, file: string, depth: number): void {
  if (depth > LIMITS.includeDepth) {
    throw new InputError(`Includes nest more than ${LIMITS.includeDepth} deep. Does a file include itself?`);
  }
  if (++reading.files > LIMITS.overlayFiles) {
    throw new InputError(`An overlay may include at most ${LIMITS.overlayFiles} files.`);
  }
  const lines = readTextFile(file, LIMITS.overlayBytes, "config file").split("\n");
  if (lines.some((line) => MYSQL_SECTION.test(line))) {
    throw new InputError(`${file} is a MySQL option file. A Postgres variant needs postgresql.conf syntax.`);
  }
  for (const [index, text] of lines.entries()) {
    if (reading.problems.count >= MOST_PROBLEMS) return;
    const line = index + 1;
    try {
      const assignment = parseOverlayLine(text);
      if (assignment === null) continue;
      if (INCLUDE_DIRECTIVE.test(assignment.name)) {
        for (const included of includedFiles(assignment, file)) readInto(reading, included, depth + 1);
      } else {
        reading.settings.set(assignment.name, { ...assignment, source: "overlay", file, line });
      }
    } catch (error) {
      reading.problems.note(`${file}:${line}`, error);
    }
  }
}

/** The settings of a file in postgresql.conf syntax. Of two with one name, the later is kept. */
export function readOverlay(file: string): Setting[] {
  const reading: Reading = { settings: new Map(), problems: new Problems(), files: 0 };
  readInto(reading, file, 0);
  if (reading.problems.count > 0) throw reading.problems.toError();
  return [...reading.settings.values()];
}
