export { BUILD_KEYS } from "./build.js";
export { repeatCommand, shellCommand } from "./command.js";
export { type Catalogue, KEYS, type Key, LIST, suiteKeys } from "./keys.js";
export { type Resolved, readFlags, resolveSources } from "./resolve.js";
export { redactServer, serverArgument } from "./server.js";
export { apiSource, flagSource } from "./source.js";
export { readExperimentFile } from "./toml-file.js";
export { readChoice } from "./values.js";
