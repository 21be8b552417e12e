import type { Setting } from "../../../model/experiment.js";
import type { Options } from "./options.js";
import { booleanOf } from "./values.js";

export const HOST = "127.0.0.1";
/** An option of mysqld_safe, which preloads the library. */
export const ALLOCATOR = "malloc_lib";

/** rqps depends on these to reach the server and to keep others out. Each server has only some of them. */
export const FIXED: Readonly<Record<string, string>> = {
  bind_address: HOST,
  // Within the data directory, which is private, and whose whole path may be too long for a socket.
  socket: "mysqld.sock",
  pid_file: "mysqld.pid",
  skip_name_resolve: "ON",
  mysqlx: "OFF",
  auto_generate_certs: "OFF",
  sha256_password_auto_generate_rsa_keys: "OFF",
};

function quoted(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
}

function line(name: string, value: string, options: Options): string[] {
  const isOn = booleanOf(value);
  if (name === ALLOCATOR) return [];
  // Its value is the name of the log's files.
  if (name === "log_bin") return [isOn === false ? "skip_log_bin" : "log_bin=binlog"];
  if (options.get(name) === "flag") return isOn ? [name] : [];
  return [`${name}=${quoted(value)}`];
}

export function optionFile(
  settings: Pick<Setting, "name" | "value">[],
  places: Record<string, string>,
  options: Options,
): string {
  // Without certificates MySQL has no TLS, but MariaDB from 11.4 makes its own at every start.
  const noTls = options.has("auto_generate_certs") ? {} : { ssl: "OFF" };
  const own = Object.entries({ ...FIXED, ...noTls, ...places }).filter(([name]) => options.has(name));
  const all = [...settings.map(({ name, value }) => [name, value] as const), ...own];
  return ["[mysqld]", ...all.flatMap(([name, value]) => line(name, value, options)), ""].join("\n");
}
