export { loadRun } from "./load.js";
export { checkRunFolder, createRunFolder, type RunWriter } from "./write.js";
