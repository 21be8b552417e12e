import type { EngineName } from "./experiment.js";

/** How people write and read about an engine. */
export interface EngineNaming {
  /** As in `pg@18`. */
  word: string;
  otherWords: string[];
  title: string;
  /** The syntax of its config files. */
  configSyntax: "postgresql.conf" | "my.cnf";
  /** Whether it takes the SQL and the parameters of pgbench's scripts. */
  runsPgbenchScripts: boolean;
}

export const ENGINE_NAMES: Record<EngineName, EngineNaming> = {
  postgres: {
    word: "pg",
    otherWords: ["postgres", "postgresql"],
    title: "Postgres",
    configSyntax: "postgresql.conf",
    runsPgbenchScripts: true,
  },
  mysql: { word: "mysql", otherWords: [], title: "MySQL", configSyntax: "my.cnf", runsPgbenchScripts: false },
  mariadb: {
    word: "mariadb",
    otherWords: ["maria"],
    title: "MariaDB",
    configSyntax: "my.cnf",
    runsPgbenchScripts: false,
  },
};
