// libpq's connection keywords, from a URL, a service file and the environment, strongest first.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../../model/errors.js";
import type { UrlSpec } from "../../../model/experiment.js";
import { readTextFile } from "../../../model/text-file.js";
import { MB } from "../../../model/units.js";
import { type Environment, parseUrl } from "../../../model/url.js";
import { homeOf, pathIn, unknownParameter } from "../../running/parameters.js";

/** Each with its environment variable. */
const KEYWORDS = {
  host: "PGHOST",
  hostaddr: "PGHOSTADDR",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  password: "PGPASSWORD",
  passfile: "PGPASSFILE",
  service: "PGSERVICE",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  connect_timeout: "PGCONNECT_TIMEOUT",
  channel_binding: "PGCHANNELBINDING",
  sslmode: "PGSSLMODE",
  sslnegotiation: "PGSSLNEGOTIATION",
  sslrootcert: "PGSSLROOTCERT",
  sslcrl: "PGSSLCRL",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslpassword: "",
  ssl_min_protocol_version: "PGSSLMINPROTOCOLVERSION",
  ssl_max_protocol_version: "PGSSLMAXPROTOCOLVERSION",
} as const;

/** Demands that rqps cannot meet, with the values that demand nothing. To ignore one would drop a safeguard. */
const UNSUPPORTED: Record<string, [variable: string, ...harmless: string[]]> = {
  gssencmode: ["PGGSSENCMODE", "disable", "prefer"],
  require_auth: ["PGREQUIREAUTH"],
  requirepeer: ["PGREQUIREPEER"],
  requiressl: ["PGREQUIRESSL", "0"],
  sslcertmode: ["PGSSLCERTMODE", "allow"],
  sslcrldir: ["PGSSLCRLDIR"],
  sslsni: ["PGSSLSNI", "1"],
  target_session_attrs: ["PGTARGETSESSIONATTRS", "any"],
};
const PATHS = ["passfile", "sslrootcert", "sslcrl", "sslcert", "sslkey"];
const NAMES = [...Object.keys(KEYWORDS), ...Object.keys(UNSUPPORTED)];

export type Keywords = Partial<Record<keyof typeof KEYWORDS, string>>;

function known(pairs: [string, string][], origin: string): [string, string][] {
  const unknown = pairs.find(([name]) => !NAMES.includes(name))?.[0];
  if (unknown === undefined) return pairs.filter(([, value]) => value !== "");
  throw unknownParameter(origin, unknown, NAMES);
}

function fromUrl(spec: UrlSpec, environment: Environment): [string, string][] {
  const { host, port, user, password, database, parameters } = parseUrl(spec.url, environment);
  // libpq reads JDBC's spelling too.
  if (parameters.get("ssl") === "true" && parameters.delete("ssl") && !parameters.has("sslmode"))
    parameters.set("sslmode", "require");
  const pairs = [...Object.entries({ host, port, user, password, dbname: database }), ...parameters];
  return known(pairs, "The URL").map(([name, value]) => [
    name,
    PATHS.includes(name) && value !== "system" ? pathIn(spec, value, environment) : value,
  ]);
}

function fromService(service: string, environment: Environment): [string, string][] {
  const { PGSERVICEFILE, PGSYSCONFDIR } = environment;
  const files = [
    PGSERVICEFILE || join(homeOf(environment), ".pg_service.conf"),
    ...(PGSYSCONFDIR ? [join(PGSYSCONFDIR, "pg_service.conf")] : []),
  ];
  for (const file of files.filter((path) => existsSync(path))) {
    const lines = readTextFile(file, MB, "service file")
      .split("\n")
      .map((line) => line.trim());
    const start = lines.indexOf(`[${service}]`);
    if (start < 0) continue;
    const end = lines.findIndex((line, index) => index > start && line.startsWith("["));
    const pairs = lines
      .slice(start + 1, end < 0 ? undefined : end)
      .filter((line) => line !== "" && !line.startsWith("#"))
      .map((line): [string, string] => {
        const [, name = "", value = ""] = /^(\w+)\s*=\s*(.*)$/.exec(line) ?? [];
        return [name.toLowerCase(), value];
      });
    return known(pairs, `The service "${service}" in ${file}`);
  }
  throw new InputError(`There is no service "${service}" in ${files.join(" or ")}. Add it, or name another.`);
}

export function readKeywords(spec: UrlSpec, environment: Environment): Keywords {
  const variables = [
    ...Object.entries(KEYWORDS),
    ...Object.entries(UNSUPPORTED).map(([name, [variable]]) => [name, variable] as const),
  ];
  const inherited = variables.flatMap(([name, variable]): [string, string][] =>
    environment[variable] ? [[name, environment[variable]]] : [],
  );
  const written = fromUrl(spec, environment);
  const service = new Map([...inherited, ...written]).get("service");
  const all = new Map([...inherited, ...(service ? fromService(service, environment) : []), ...written]);
  for (const [name, [variable, ...harmless]] of Object.entries(UNSUPPORTED)) {
    const value = all.get(name);
    if (value !== undefined && !harmless.includes(value))
      throw new InputError(
        `rqps cannot honour ${name}=${value}. Take it out of the URL, or unset ${variable}.`,
      );
  }
  return Object.fromEntries(all);
}
