import type { Engine } from "../model/engine.js";
import type { EngineName } from "../model/experiment.js";
import { prepareCluster } from "./postgres/cluster.js";
import { postgresDialect } from "./postgres/dialect.js";
import { attachPostgres } from "./postgres/running/attach.js";

export const ENGINES: Record<EngineName, Engine> = {
  postgres: { dialect: postgresDialect, prepare: prepareCluster, attach: attachPostgres },
};
