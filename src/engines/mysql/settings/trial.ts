import { Socket } from "node:net";
import type { Setting } from "../../../model/experiment.js";
import { MB } from "../../../model/units.js";
import { startWithoutCulprits } from "../../shared/culprits.js";
import { StartRefused } from "../../shared/daemon.js";
import { problemWith } from "../../shared/settings.js";
import { logIn } from "../client.js";
import { titleOf } from "../programs.js";
import { adjustmentsIn } from "../server/log.js";
import { type Blueprint, Mysqld } from "../server/mysqld.js";
import { threadsOf } from "../server/threads.js";
import { type Description, describeServer } from "../sql/describe.js";
import { numberOf } from "./values.js";

const REDO_SIZES = ["innodb_redo_log_capacity", "innodb_log_file_size"];
const TRIAL_REDO_BYTES = 32 * MB;
const LARGEST_REDO_BYTES = 512 * 1024 * MB;

export interface Trial extends Description {
  /** Whether it tells which thread serves a session. */
  namesThreads: boolean;
  adjustments: Map<string, string>;
}

/** A large log takes long to make, and the disk has not been checked for it yet. */
function isShrunk({ name, value }: Setting): boolean {
  const bytes = numberOf(value) ?? 0;
  return REDO_SIZES.includes(name) && bytes > TRIAL_REDO_BYTES && bytes <= LARGEST_REDO_BYTES;
}

async function attempt(blueprint: Blueprint, settings: Setting[]): Promise<Trial | string> {
  const small = settings.map((setting) =>
    isShrunk(setting) ? { ...setting, value: String(TRIAL_REDO_BYTES) } : setting,
  );
  const socket = new Socket();
  let mysqld: Mysqld | undefined;
  try {
    mysqld = await Mysqld.start({ ...blueprint, settings: small });
    const connection = await logIn(mysqld.endpoint, socket);
    const description = await describeServer(connection);
    const effective = description.effectiveSettings;
    for (const { name, value } of settings.filter(isShrunk)) effective[name] = String(numberOf(value));
    const threads = await threadsOf(connection, mysqld, effective, [connection.threadId]);
    return { ...description, namesThreads: threads !== null, adjustments: adjustmentsIn(mysqld.log()) };
  } catch (error) {
    if (error instanceof StartRefused) return error.reason;
    if (error instanceof Error && "sqlState" in error) return `${error.message}.`;
    throw error;
  } finally {
    socket.destroy();
    await mysqld?.stop();
  }
}

/** Starts a server once, to learn what it refuses, and what it would quietly change. */
export async function trialStart(blueprint: Blueprint): Promise<{ trial: Trial; problems: string[] }> {
  const { variant, install } = blueprint.request;
  const { outcome, remaining, problems } = await startWithoutCulprits(
    variant.name,
    blueprint.settings,
    (settings) => attempt(blueprint, settings),
  );
  for (const setting of remaining.filter(({ source }) => source !== "base")) {
    const note = outcome.adjustments.get(setting.name);
    if (note === undefined) continue;
    problems.push(
      problemWith(
        variant.name,
        setting,
        `${titleOf(install)} does not take this value: ${note} Give one that it takes.`,
      ),
    );
  }
  return { trial: outcome, problems };
}
