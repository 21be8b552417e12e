import type { Suite } from "../model/suite.js";
import { insert } from "./insert/index.js";
import { micro } from "./micro/index.js";

/** The first is the default. */
export const SUITES: Suite[] = [micro, insert];
