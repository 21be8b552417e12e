// What a run's logs hold: the shapes to measure, and a count of all else.
import { createHash } from "node:crypto";
import { InputError } from "../../../common/errors.js";
import { plural } from "../../../common/units.js";
import { Random } from "../../../driver/random.js";
import type { InputFile } from "../../../model/experiment.js";
import type { LogDialect } from "../../../model/log.js";
import type { Skipped } from "../../../model/test.js";
import { Census, type CountedShape, type Execution, TOO_MANY } from "./census.js";
import { readLog } from "./files.js";

const MOST_MEASURED_SHAPES = 2000;
/** Any application has some statement that is quicker. */
const THRESHOLD_MS = 5;
const NO_VALUES = "the log lacks its parameters, or has cut them short";

export interface Shape {
  /** q1 is the most frequent. The seed makes no difference. */
  name: string;
  text: string;
  kind: "read" | "write" | "commit";
  calls: number;
  /** In random order. */
  samples: Execution[];
}

export interface Survey {
  statements: number;
  formats: string[];
  shapes: Shape[];
  skipped: Skipped[];
  /** Only if the log seems to hold nothing but slow statements. */
  fastestMs?: number;
  /** Known only to those who have the log. */
  secret: string;
}

/** Each keeps its part of the sample in proportion to its calls. */
function merged(alike: CountedShape[], random: Random): CountedShape {
  const calls = alike.reduce((sum, shape) => sum + shape.calls, 0);
  const density = Math.min(...alike.map((shape) => shape.samples.length / shape.calls));
  const samples = alike.flatMap((shape) =>
    random.shuffled(shape.samples).slice(0, Math.round(density * shape.calls) || 1),
  );
  return { ...(alike[0] as CountedShape), calls, samples: random.shuffled(samples) };
}

async function shapesOf(census: Census, dialect: LogDialect, random: Random): Promise<Shape[]> {
  const byCalls = (a: CountedShape, b: CountedShape): number => b.calls - a.calls;
  const keyOf = await dialect.parser?.();
  const groups = new Map<string, CountedShape[]>();
  for (const shape of [...census.shapes.values()].filter(({ calls }) => calls > 0).sort(byCalls)) {
    if (shape.samples.length === 0) census.skipping(shape.text, NO_VALUES).calls += shape.calls;
    else if (groups.size >= MOST_MEASURED_SHAPES) census.skipping("…", TOO_MANY).calls += shape.calls;
    else {
      const key = keyOf?.(shape.text) ?? shape.text;
      groups.set(key, [...(groups.get(key) ?? []), shape]);
    }
  }
  const shapes = [...groups.values()]
    .map((alike) => merged(alike, random))
    .sort(byCalls)
    .map(
      ({ text, writes, calls, samples }, index): Shape => ({
        name: `q${index + 1}`,
        text,
        kind: writes ? "write" : "read",
        calls,
        samples,
      }),
    );
  const calls = census.sessions.commits;
  const samples = [{ sql: "COMMIT", settings: [] }];
  return calls === 0
    ? shapes
    : [...shapes, { name: "commit", text: "COMMIT", kind: "commit", calls, samples }];
}

/** Throws InputError. */
export async function survey(
  files: InputFile[],
  dialect: LogDialect,
  seed: number,
  signal?: AbortSignal,
): Promise<Survey> {
  const random = new Random(`${seed}/log`);
  const census = new Census(dialect, random);
  const formats = new Set<string>();
  for (const file of files) {
    const format = await readLog(file, dialect.formats, census, signal);
    if (format !== null) formats.add(format);
    // Rotation leaves empty files.
    else if (file.bytes > 100) {
      const known = dialect.formats.map(({ name }) => name).join(", ");
      throw new InputError(
        `The log ${file.path} has no statements in a format that these servers write (${known}). ${dialect.howToLog}`,
      );
    }
  }
  const { statements, fastestMs } = census;
  if (statements === 0)
    throw new InputError(
      `There are no statements in ${files.map(({ path }) => path).join(", ")}. ${dialect.howToLog}`,
    );
  const shapes = await shapesOf(census, dialect, random);
  const secret = createHash("sha256");
  for (const { samples } of shapes) secret.update(JSON.stringify(samples[0]));
  return {
    statements,
    formats: [...formats],
    shapes,
    skipped: [...census.skipped.values()].filter(({ calls }) => calls > 0).sort((a, b) => b.calls - a.calls),
    ...(fastestMs >= THRESHOLD_MS && fastestMs < Infinity && { fastestMs }),
    secret: secret.digest("hex"),
  };
}

/** Accounts for every statement. */
export function describeSurvey({ statements, formats, shapes, skipped, fastestMs }: Survey): string[] {
  const total = (counted: { calls: number }[]): number => counted.reduce((sum, { calls }) => sum + calls, 0);
  const logged = shapes.filter(({ kind }) => kind !== "commit");
  const split = total(logged) + total(skipped);
  const once = split > statements ? `, which are ${split} when taken one by one` : "";
  const reasons = new Map<string, number>();
  for (const { message, calls } of skipped) reasons.set(message, (reasons.get(message) ?? 0) + calls);
  return [
    `${plural(statements, "statement")} (${formats.join(", ")})${once}`,
    `  ${total(logged).toLocaleString("en-US")} to measure, in ${plural(logged.length, "shape")}`,
    ...[...reasons].map(([reason, calls]) => `  ${calls.toLocaleString("en-US")} skipped: ${reason}`),
    ...(fastestMs
      ? [
          `  None took under ${fastestMs} ms. If only slow statements were logged, the workload is only those.`,
        ]
      : []),
  ];
}
