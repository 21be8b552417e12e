// What is unequal, or unknown, where a server was already running.
import type { Connection, VariantInfo } from "../model/run.js";
import type { Warning } from "../model/warning.js";
import { entryOf } from "./differences.js";
import { formatList } from "./figures.js";

/** Round trips that differ by less than both of these may be noise. */
const UNEQUAL_TRIP_RATIO = 1.5;
const UNEQUAL_TRIP_US = 200;
const DURABILITY = /commit|sync|flush/;
const VERIFIED = {
  none: "certificate not verified",
  ca: "authority verified",
  full: "authority and name verified",
};
const POOLERS = { transaction: "a pooler in transaction mode", session: "a pooler or proxy" };

function formatTrip({ roundTripUs }: Connection): string {
  return `${(roundTripUs / 1000).toPrecision(roundTripUs < 99_500 ? 2 : 4)} ms`;
}

export function describeConnection(connection: Connection): string {
  const { address, tls, pooler } = connection;
  const through = pooler ? ` through ${POOLERS[pooler]}` : "";
  const security = tls ? `TLS on (${tls.protocol}, ${VERIFIED[tls.verified]})` : "TLS off";
  return `${address}${through}, ${security}, round trip ${formatTrip(connection)}`;
}

/** Of the settings that rqps wrote for the server that it started, those that the running one does not share. */
function unmatchedSettings(started: VariantInfo, running: VariantInfo): string[] {
  const lines = started.settings.flatMap(({ name }) => {
    const [ours, theirs] = [started, running].map(({ effectiveSettings }) =>
      entryOf(effectiveSettings, name),
    );
    return ours === null || theirs === null || ours === theirs
      ? []
      : [{ name, text: `${name} ${theirs} against ${ours}` }];
  });
  const rank = ({ name }: { name: string }): number =>
    DURABILITY.test(name) ? 0 : /buffer/.test(name) ? 1 : 2;
  return lines.sort((a, b) => rank(a) - rank(b)).map(({ text }) => text);
}

function besideStarted(running: VariantInfo, connection: Connection, started: VariantInfo): Warning {
  const settings = started.engine === running.engine ? unmatchedSettings(started, running) : [];
  const own = settings.length > 0 ? `its own settings (${formatList(settings)})` : "its own settings";
  return {
    code: "unequal-servers",
    message: `${running.name} was already running, while rqps starts ${started.name} afresh on this machine, over loopback without TLS. The former has ${own}, its own caches and other users, perhaps other hardware, and its own path (${describeConnection(connection)}). The ratio includes all of that. To compare versions or settings alone, let rqps start both, or give both as URLs.`,
  };
}

function pathsDiffer(a: Connection, b: Connection): boolean {
  const [near, far] = [Math.min(a.roundTripUs, b.roundTripUs), Math.max(a.roundTripUs, b.roundTripUs)];
  const kind = ({ address, tls, pooler }: Connection): string =>
    `${address.startsWith("/")} ${tls === null} ${pooler}`;
  const isFarther =
    a.address !== b.address && far > near * UNEQUAL_TRIP_RATIO && far - near > UNEQUAL_TRIP_US;
  return kind(a) !== kind(b) || isFarther;
}

function pairWarnings(baseline: VariantInfo, variant: VariantInfo): Warning[] {
  const [a, b] = [baseline.connection, variant.connection];
  if (!a) return b ? [besideStarted(variant, b, baseline)] : [];
  if (!b) return [besideStarted(baseline, a, variant)];
  if (!pathsDiffer(a, b)) return [];
  const message = `${baseline.name} and ${variant.name} are reached in different ways (${describeConnection(a)}; ${describeConnection(b)}). The ratio includes that. Unless it is the question, reach both alike.`;
  return [{ code: "unequal-paths", message }];
}

function sharingWarnings(variants: readonly VariantInfo[]): Warning[] {
  const addresses = new Set(variants.flatMap(({ connection }) => connection?.address ?? []));
  return [...addresses].flatMap((address) => {
    const names = variants
      .filter(({ connection }) => connection?.address === address)
      .map(({ name }) => name);
    if (names.length < 2) return [];
    const message = `${formatList(names)} are at one address, so they share a server's caches and background work, which pulls their ratio towards 1. That suits a check of the noise, or a comparison of session options.`;
    return { code: "shared-server", message };
  });
}

export function connectionWarnings(variants: readonly VariantInfo[], baselineName: string): Warning[] {
  const baseline = variants.find(({ name }) => name === baselineName);
  const pairs = variants.flatMap((variant) =>
    baseline && variant !== baseline ? pairWarnings(baseline, variant) : [],
  );
  return [...pairs, ...sharingWarnings(variants)];
}
