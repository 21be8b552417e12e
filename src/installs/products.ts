import { ENGINE_NAMES, type EngineNaming } from "../model/engine-names.js";
import type { EngineName } from "../model/experiment.js";

/** What it takes to find an engine's binaries and tell their version. */
export interface Product extends EngineNaming {
  engine: EngineName;
  /** The server first. All lie in one folder, and answer `--version`. */
  programs: [string, ...string[]];
  /** Where that folder may be within a prefix. */
  binFolders: [string, ...string[]];
  /** Finds the version in the answer to `--version`. */
  versionPattern: RegExp;
  oldest: string;
  /** How many numbers name a release series: one in 17.6, two in 8.4.2. */
  seriesParts: number;
  /** Folders that hold a prefix per version. */
  layouts: [parent: string, name: RegExp][];
  /** The remedy when no source has any version. */
  howToInstall: string;
}

const HOMEBREW = ["/opt/homebrew/opt", "/usr/local/opt", "/home/linuxbrew/.linuxbrew/opt"];

function homebrew(formula: string): Product["layouts"] {
  return HOMEBREW.map((parent) => [parent, new RegExp(`^${formula}(@[\\d.]+)?$`)]);
}

export const PRODUCTS: Record<EngineName, Product> = {
  postgres: {
    ...ENGINE_NAMES.postgres,
    engine: "postgres",
    programs: ["postgres", "initdb"],
    binFolders: ["bin"],
    versionPattern: /\(PostgreSQL\) (\d+(?:\.\d+|[a-z]+\d*)?)/,
    oldest: "12",
    seriesParts: 1,
    // Debian, RHEL, SUSE and Alpine.
    layouts: [
      ["/usr/lib/postgresql", /^\d+$/],
      ["/usr", /^pgsql-\d+$/],
      ["/usr/lib", /^postgresql\d+$/],
      ["/usr/libexec", /^postgresql\d+$/],
      ...homebrew("postgresql"),
    ],
    howToInstall: "Install micromamba",
  },
  mysql: {
    ...ENGINE_NAMES.mysql,
    engine: "mysql",
    programs: ["mysqld"],
    binFolders: ["bin", "sbin", "libexec"],
    // MariaDB answers to the name mysqld too.
    versionPattern: / Ver (\d+\.\d+\.\d+)(?!\S*MariaDB)/,
    oldest: "8.0",
    seriesParts: 2,
    layouts: [["/usr/local", /^mysql/], ...homebrew("mysql")],
    howToInstall: "Install micromamba",
  },
  mariadb: {
    ...ENGINE_NAMES.mariadb,
    engine: "mariadb",
    programs: ["mariadbd"],
    binFolders: ["bin", "sbin", "libexec"],
    versionPattern: / Ver (\d+\.\d+\.\d+)\S*MariaDB/,
    oldest: "10.6",
    seriesParts: 2,
    layouts: [["/usr/local", /^(mysql|mariadb)/], ...homebrew("mariadb")],
    howToInstall: "Install your system's mariadb-server package",
  },
};
