import { readlinkSync } from "node:fs";
import { parentPort } from "node:worker_threads";
import { messageOf } from "../model/errors.js";
import { StatementFailure } from "./failure.js";
import { Lane } from "./lane.js";
import type { Answer, Call, WorkerCalls } from "./protocol.js";

const lanes = new Map<number, Lane>();

function laneOf(id: number): Lane {
  const lane = lanes.get(id);
  if (!lane) throw new Error(`Lane ${id} is not open`);
  return lane;
}

function threadId(): number | null {
  try {
    return Number(readlinkSync("/proc/thread-self").split("/").at(-1));
  } catch {
    return null;
  }
}

const calls: WorkerCalls = {
  threadId,
  open: (id, request) => (lanes.set(id, new Lane(request)).get(id) as Lane).open(),
  run: (id, slice) => laneOf(id).run(slice),
  execute: (id, sql) => laneOf(id).execute(sql),
  collect: (id) => laneOf(id).collect(),
  close(id): void {
    lanes.get(id)?.close();
    lanes.delete(id);
  },
};

async function answer({ id, method, lane, argument }: Call): Promise<Answer> {
  try {
    return { id, value: await calls[method](lane, argument as never) };
  } catch (error) {
    return { id, code: error instanceof StatementFailure ? error.code : "client", message: messageOf(error) };
  }
}

parentPort?.on("message", async (call: Call) => parentPort?.postMessage(await answer(call)));
