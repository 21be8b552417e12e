// The real driver, from `Load` down to its timed loops, against fake servers on a fake clock.

import { expect, onTestFinished, vi } from "vitest";
import { Load } from "../../../src/driver/load.js";
import type { OpenRequest } from "../../../src/driver/protocol.js";
import { Random } from "../../../src/driver/random.js";
import { runRelay } from "../../../src/driver/relay.js";
import { SYSCALLS } from "../../../src/driver/syscalls.js";
import { ThreadLoad } from "../../../src/driver/thread-load.js";
import { ENGINES } from "../../../src/engines/index.js";
import type { Stream } from "../../../src/model/statement.js";
import { Brake } from "../../../src/probes/brake.js";
import { times } from "../../../src/suites/shared.js";
import { statement, stepOf, stream } from "../../support/load.js";
import { FakeLink, fakeBrake, fakeMeter, fakePoll } from "./devices.js";
import { type Behaviour, compute, FakeServer, Machine } from "./server.js";
import { block, INSTANT_MS, simulate } from "./time.js";

export interface Setting {
  clients?: number;
  /** How each client's connections differ from one that runs flat out. */
  streams?: Partial<Stream>[];
  seconds?: number;
  rate?: number;
  timeoutSeconds?: number;
  cpus?: number;
  threads?: number;
  /** Without it, as without koffi, several connections wait on the event loop. */
  poll?: boolean;
  /** The servers are not rqps's own, so it can neither stop nor watch them. */
  attached?: boolean;
  /** The client's timers are late by up to this much. */
  lateMs?: number;
  /** The position of a server that also computes in the background, all the time. */
  restless?: number;
  ignoresCancel?: boolean;
  /** Draws the order of the turns. */
  seed?: string;
  warmIterations?: number;
}

/** As a worker, but in this thread. A server's position serves as its port and its process id. */
function fakeThread(servers: FakeServer[], meters) {
  const loads = new Map<number, ThreadLoad>();
  const calls = {
    open(id: number, request: OpenRequest) {
      const load = new ThreadLoad(request, ENGINES.postgres.wire);
      const unopened = request.clients.flatMap(({ index, streams }) =>
        streams.map((_, stream) => ({ client: index, stream })),
      );
      load.dialler.open = async () =>
        new FakeLink(servers[request.endpoint.port], unopened.shift(), !request.anyAttached);
      loads.set(id, load);
      return load.open();
    },
    async run(id, slice) {
      const outcome = await loads.get(id).run(slice);
      block(INSTANT_MS);
      return outcome;
    },
    relay: (_, relay) => runRelay(relay, (id) => ({ run: (slice) => calls.run(id, slice) }), meters),
    collect: (id) => loads.get(id).collect(),
    close: (id) => loads.get(id).dialler.close(),
  };
  return { call: async (method, id, argument) => calls[method](id, argument) };
}

async function resultOf(load: Load, outcome: Promise<{ slices: number; iterations: number[] }>) {
  try {
    const { slices, iterations } = await outcome;
    const totals = await load.collect();
    const { count, minUs, maxUs, sumUs } = totals.latency;
    const ms = { min: minUs / 1000, mean: sumUs / count / 1000, max: maxUs / 1000, sum: sumUs / 1000 };
    return { ...totals, slices, iterations, seconds: load.seconds, rate: totals.ops / load.seconds, ms };
  } catch (error) {
    if (error.name !== "StatementFailure" || error.code === "client") throw error;
    return { failure: error.code };
  } finally {
    await load.close();
  }
}

async function takeTurns(behaviours: Behaviour[], setting: Setting) {
  const { clients = 1, streams = [{}], seconds = 1, timeoutSeconds = 60, attached } = setting;
  const machine = new Machine(setting.cpus ?? 2);
  const servers = behaviours.map((behaviour) => new FakeServer(machine, behaviour));
  if (setting.restless !== undefined) compute(Infinity)(servers[setting.restless], () => {});
  vi.spyOn(Brake, "open").mockImplementation((pid) => fakeBrake(servers[pid]));
  vi.spyOn(ENGINES.postgres.wire, "cancel").mockImplementation(async ({ port }) => {
    if (!setting.ignoresCancel) servers[port].failAll("57014");
  });
  const meters = { open: ({ pid }) => fakeMeter(servers[pid]) };
  const threads = times(setting.threads ?? 1, () => fakeThread(servers, meters));

  const client = streams.map((how) => stream([statement(["SELECT"])], how));
  // As in the suites, only steps without paced writes warm up, and so lead in.
  const warmupSeconds = streams.some(({ pace }) => pace) ? 0 : 1;
  const step = { ...stepOf(Array(clients).fill(client), seconds), warmupSeconds, arrivalRate: setting.rate };
  const hung = new Set<number>();
  const entrants = servers.map((server, port) => {
    const onHung = () => {
      hung.add(port);
      server.failAll("57P01");
    };
    const endpoint = { engine: "postgres", port };
    const load = new Load(threads, {
      endpoint,
      step,
      seed: "1",
      timeoutSeconds,
      anyAttached: attached,
      onHung,
    });
    return { load, seconds, target: { pid: attached || servers.length === 1 ? null : port } };
  });
  for (const { load } of entrants) await load.open();
  if (setting.warmIterations) for (const { load } of entrants) await load.warm(1, [setting.warmIterations]);
  const sliceSeconds = servers.length === 1 ? Infinity : clients * streams.length === 1 ? 0.001 : 0.02;
  const outcomes = Load.takeTurns(
    entrants,
    { sliceSeconds, seed: setting.seed ?? "1" },
    { loaded: new Int32Array(1), meters },
  );
  const results = await Promise.all(entrants.map(({ load }, port) => resultOf(load, outcomes[port])));
  expect(servers.filter(({ stopped }) => stopped)).toEqual([]);
  return results.map((result, port) => ({ ...result, hung: hung.has(port) }));
}

/** Measures a server of each behaviour, in turns if there are several. */
export function measure(behaviours: Behaviour[], setting: Setting = {}) {
  const { poll = true, threads = 1, lateMs = 0 } = setting;
  // Fake threads share one real one, so of several none may block.
  SYSCALLS.poll = poll && threads === 1 ? fakePoll : null;
  onTestFinished(() => void vi.restoreAllMocks());
  const random = new Random("timers");
  return simulate(
    () => takeTurns(behaviours, setting),
    () => lateMs * random.fraction(),
  );
}

/** Matches a number that is off by at most this share. */
export function about(expected: number, share = 0.001) {
  return expect.toSatisfy((actual) => Math.abs(actual / expected - 1) <= share, `about ${expected}`);
}
