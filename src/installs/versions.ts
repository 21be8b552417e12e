export const OLDEST_MAJOR = 12;

export function majorOf(version: string): number {
  return Number.parseInt(version, 10);
}

/** Development versions and betas come before their major's first release. */
function minorOf(version: string): number {
  return Number(/^\d+\.(\d+)/.exec(version)?.[1] ?? -1);
}

export function compareVersions(a: string, b: string): number {
  return majorOf(a) - majorOf(b) || minorOf(a) - minorOf(b);
}

/** "17" stands for every 17.x. */
export function satisfies(version: string, wanted: string): boolean {
  return version === wanted || String(majorOf(version)) === wanted;
}

export function newestMatch(wanted: string, versions: string[]): string | undefined {
  return versions
    .filter((version) => satisfies(version, wanted))
    .sort(compareVersions)
    .at(-1);
}

/** The closest minor of the same major, or else the closest major. */
export function nearestVersion(wanted: string, versions: string[]): string | undefined {
  const supported = versions.filter((version) => majorOf(version) >= OLDEST_MAJOR);
  const closest = (choices: string[], part: (version: string) => number): string | undefined =>
    choices.toSorted(
      (a, b) => Math.abs(part(a) - part(wanted)) - Math.abs(part(b) - part(wanted)) || compareVersions(b, a),
    )[0];
  const siblings = supported.filter((version) => majorOf(version) === majorOf(wanted));
  const majors = supported.map((version) => String(majorOf(version)));
  return closest(siblings, minorOf) ?? closest(majors, majorOf);
}
