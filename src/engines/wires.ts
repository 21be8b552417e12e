// Apart from the engines' list, so that worker threads load the codecs and nothing else.
import type { EngineName } from "../model/experiment.js";
import type { Wire } from "../model/wire.js";
import { mysqlWire } from "./mysql/wire/index.js";
import { postgresWire } from "./postgres/wire/index.js";

export const WIRES: Record<EngineName, Wire> = {
  postgres: postgresWire,
  mysql: mysqlWire,
  mariadb: mysqlWire,
};
