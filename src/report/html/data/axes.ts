import type { VariantInfo } from "../../../model/run.js";

/** Something that orders variants: their version, or a swept number. */
export interface Axis {
  name: string;
  /** In rising order. */
  stops: string[];
  /** Variants that differ only along the axis: the variant at each stop, or null. */
  families: { name: string; variants: (number | null)[] }[];
}

interface Place {
  variant: number;
  stop: string;
  family: string;
}

/** Postgres's units of memory and time. */
const UNITS = new Map(
  Object.entries({
    ...{ "": 1, b: 1, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30, tb: 2 ** 40 },
    ...{ us: 1e-3, ms: 1, s: 1e3, min: 6e4, h: 36e5, d: 864e5 },
  }),
);

function quantity(text: string): number {
  const [, digits, unit = ""] = /^(-?\d*\.?\d+)\s*([a-z]*)$/.exec(text.toLowerCase()) ?? [];
  return Number(digits) * (UNITS.get(unit) ?? Number.NaN);
}

/** "18beta1" comes before "18.0", which comes before "18.10". */
function compareVersions(a: string, b: string): number {
  const sortable = (version: string): string => version.replace(/^(\d+)\./, "$1z");
  return sortable(a).localeCompare(sortable(b), "en", { numeric: true });
}

function axis(name: string, places: Place[], compare: (a: string, b: string) => number): Axis {
  const stops = [...new Set(places.map((place) => place.stop))].sort(compare);
  const families: Axis["families"] = [];
  for (const { variant, stop, family } of places) {
    const at = stops.indexOf(stop);
    let line = families.find((other) => other.name === family && other.variants[at] === null);
    if (!line) {
      line = { name: family, variants: stops.map(() => null) };
      families.push(line);
    }
    line.variants[at] = variant;
  }
  return { name, stops, families };
}

function hasLineOf(points: number): (axis: Axis) => boolean {
  return ({ families }) =>
    families.some(({ variants }) => variants.filter((variant) => variant !== null).length >= points);
}

function versionAxis(variants: readonly VariantInfo[]): Axis {
  const places = variants.flatMap(({ version, settings }, variant) => {
    const own = settings.filter(({ source }) => source === "variant");
    const family = own.map(({ name, value }) => `${name}=${value}`).join(" ");
    return version === null ? [] : [{ variant, stop: version, family }];
  });
  return axis("version", places, compareVersions);
}

function sweepAxis(variants: readonly VariantInfo[], key: string): Axis {
  const places = variants.flatMap(({ name, sweep }, variant) => {
    const stop = Object.hasOwn(sweep, key) ? sweep[key] : undefined;
    if (stop === undefined || Number.isNaN(quantity(stop))) return [];
    return [{ variant, stop, family: name.replace(`+${key}=${stop}`, "") }];
  });
  return axis(key, places, (a, b) => quantity(a) - quantity(b));
}

/** The axes worth a line chart: three or more versions, and each numeric sweep. */
export function findAxes(variants: readonly VariantInfo[]): Axis[] {
  const keys = new Set(variants.flatMap(({ sweep }) => Object.keys(sweep)));
  return [
    ...[versionAxis(variants)].filter(hasLineOf(3)),
    ...[...keys].map((key) => sweepAxis(variants, key)).filter(hasLineOf(2)),
  ];
}
