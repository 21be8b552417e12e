import { realpathSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { InputError } from "../model/errors.js";
import { readTextFile } from "../model/text-file.js";
import { MB, plural } from "../model/units.js";
import { pgbench } from "./pgbench.js";
import { type Complain, type ImportedResult, quote, type ToolResult } from "./result.js";
import { sysbench } from "./sysbench.js";
import { readTable } from "./table.js";
import { findHeader, MAX_RESULTS, REQUIRED_COLUMNS } from "./table-rows.js";
import { readToolOutput } from "./tool-output.js";
import { nameVariants, parseSource, type Source } from "./variant-names.js";

const TOOLS = [sysbench, pgbench];
const FILE_LIMIT_BYTES = 16 * MB;
const SHOWN_PROBLEMS = 20;

interface Content extends Source {
  rows: Omit<ImportedResult, "file">[];
  runs: ToolResult[];
}

/** The results of all files, in order. Throws one InputError with the problems of all of them. */
export function readFiles(files: readonly string[]): ImportedResult[] {
  if (files.length === 0) throw new InputError("There is nothing to import. Name at least one file.");
  const problems: string[] = [];
  const seen = new Set<string>();
  const contents = files.map(parseSource).flatMap((source) => {
    try {
      const text = withoutDecoration(readTextFile(source.path, FILE_LIMIT_BYTES, "file"));
      const identity = identityOf(source.path);
      if (seen.has(identity)) throw new InputError(`${source.path} is named twice. Name each file once.`);
      seen.add(identity);
      return [readContent(source, text, problems)];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems);
      return [];
    }
  });
  const results = placeResults(contents, problems);
  if (results.length > MAX_RESULTS)
    problems.push(`The files hold over ${MAX_RESULTS} results. Import a part.`);
  if (problems.length === 0) return results;
  const hidden = problems.length - SHOWN_PROBLEMS;
  const more = hidden > 0 ? [`There ${hidden === 1 ? "is" : "are"} ${plural(hidden, "more problem")}.`] : [];
  throw new InputError([...problems.slice(0, SHOWN_PROBLEMS), ...more]);
}

/** Removes what terminals, mail and Markdown add to pasted text. Lines keep their numbers. */
function withoutDecoration(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/^```\w*$/gm, "")
    .replaceAll("\u00a0", " ");
}

/** A pipe has no real path. */
function identityOf(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

function readContent(source: Source, text: string, problems: string[]): Content {
  const before = problems.length;
  const complain: Complain = (line, problem) => problems.push(`${source.path}, line ${line}: ${problem}`);
  const header = findHeader(text);
  const isTable = REQUIRED_COLUMNS.every((name) => header?.columns.includes(name));
  const tools = isTable ? [] : TOOLS.filter((tool) => tool.signature.test(text));
  if (header === null && tools.length === 0 && text.trim() !== "") {
    throw new InputError(
      `${source.path} is not in a known format. Import CSV or TSV under the header variant,test,rate, ` +
        "or the saved output of sysbench or pgbench.",
    );
  }
  if (isTable && source.name !== null) {
    throw new InputError(
      `${source.path} names its variants in a column. Remove ${quote(`${source.name}=`)}.`,
    );
  }
  const rows = header !== null && tools.length === 0 ? readTable(text, header, complain) : [];
  const runs = tools.flatMap((tool) => readToolOutput(text, tool, complain));
  if (rows.length + runs.length === 0 && problems.length === before) {
    throw new InputError(`${source.path} holds no results. Check that it was saved whole.`);
  }
  return { ...source, rows, runs };
}

/** Gives tools' runs their variants and rounds, and finds results that claim the same place. */
function placeResults(contents: readonly Content[], problems: string[]): ImportedResult[] {
  const unnamed = contents.filter(({ name, runs }) => name === null && runs.length > 0);
  const names = nameVariants(unnamed.map(({ path }) => path));
  const series = new Map<string, Map<number, ImportedResult>>();
  const results: ImportedResult[] = [];
  const roundsOf = (variant: string, { test, clients }: ToolResult): Map<number, ImportedResult> => {
    const key = JSON.stringify([variant, test, clients]);
    const rounds = series.get(key) ?? new Map();
    series.set(key, rounds);
    return rounds;
  };
  const place = (result: ImportedResult): void => {
    const rounds = roundsOf(result.variant, result);
    const problem = conflictOf(result, rounds);
    if (problem !== null) problems.push(`${result.file}, line ${result.line}: ${problem}`);
    else {
      rounds.set(result.round, result);
      results.push(result);
    }
  };
  for (const { path: file, name, rows, runs } of contents) {
    for (const row of rows) place({ ...row, file });
    const variant = name ?? names.get(file) ?? file;
    for (const run of runs) place({ ...run, file, variant, round: roundsOf(variant, run).size + 1 });
  }
  return results;
}

function conflictOf(result: ImportedResult, rounds: ReadonlyMap<number, ImportedResult>): string | null {
  const where = ({ file, line }: ImportedResult): string =>
    `line ${line}${file === result.file ? "" : ` of ${file}`}`;
  const subject = `${quote(result.test)} on ${quote(result.variant)}`;
  const twin = rounds.get(result.round);
  if (twin) {
    return `${subject} is a duplicate of ${where(twin)}. Remove one, or tell them apart in a "round" column.`;
  }
  const [first] = rounds.values();
  if (first === undefined || first.setup === result.setup) return null;
  return (
    `${subject} ran with other options (${result.setup}) than at ${where(first)} (${first.setup}), ` +
    "so they are not rounds of one test. Import them as different variants."
  );
}
