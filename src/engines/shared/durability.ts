/** What a confirmed commit survives, in words that every engine shares. */
export const DURABILITY = {
  flushed: "a commit is flushed to the device, and survives a power cut",
  written: "a commit is written but not flushed, and a power cut can lose it",
  buffered: "a commit does not wait for the log, and a crash of the server can lose it",
  unsafe: "nothing is flushed, and a power cut can corrupt the data",
  unknown: "the server does not say what a commit survives",
} as const;
