// Where a chaos run takes place: on one machine, or on one for each lane, joined by a real NATS server.

import { claude, codex, pi } from "../../test/engines/conformance-recipes.ts";
import { laneOf } from "../../test/fleet/helpers.ts";
import { Disk } from "../../test/rig/disk.ts";
import { Fleet } from "../../test/rig/fleet.ts";
import { Cable, NatsServer } from "../../test/rig/nats.ts";
import { actOut, tasksToldIn } from "./model.ts";

export interface Machine {
  fleet: Fleet;
  lanes: string[];
  /** By lane: the tasks in the latest request that its model got. */
  remembered: Map<string, string[]>;
  cable?: Cable;
  /** The state folder is on it. */
  disk?: Disk;
}

/** Runs `orchestrator` where it sees the machine's state. */
export const orchestrator = ({ fleet, disk }: Machine, command: string): Promise<string> =>
  disk ? disk.spawn(command).ok() : fleet.ok(command);

export interface Site {
  machines: Machine[];
  nats?: NatsServer;
}

/** Lanes fall asleep at the first chance, so that kills and mail meet them at every step of that. */
const agents = { defaults: { sleepAfter: 0.1 } };

function scripted(fleet: Fleet, lanes: string[]): Machine {
  const remembered = new Map<string, string[]>();
  fleet.server.script = (request) => {
    // Each request holds a whole conversation, and thousands of them would fill the memory.
    fleet.server.requests.length = 0;
    remembered.set(laneOf(request) ?? "", tasksToldIn(request));
    return actOut(request);
  };
  return { fleet, lanes, remembered };
}

/** Its lanes are of every agent engine. Only Linux lets it have a disk of its own. */
export async function oneMachine(): Promise<Site> {
  const workers = Object.entries({ north: pi, east: claude, south: codex, west: pi }).map(([id, { settings }]) => ({
    id,
    ...settings,
  }));
  const lanes = workers.map(({ id }) => id);
  const fleet = await Fleet.create((server) => ({
    providers: { ...codex.providers(server, "key"), ...claude.providers(server, "key") },
    ...{ agents, clawas: { maxAwake: lanes.length - 1 }, workers },
  }));
  const disk = process.platform === "linux" ? await Disk.mount(fleet) : undefined;
  return { machines: [{ ...scripted(fleet, lanes), disk }] };
}

export async function threeMachines(): Promise<Site> {
  const nats = await NatsServer.start();
  const workers = ["north", "east", "west"].map((id) => ({ id, host: `${id}-host` }));
  const machines = workers.map(async ({ id, host }) => {
    const cable = await Cable.lay(nats);
    const env = { NATS: cable.url, ORCHESTRATOR_HOST: host };
    const fleet = await Fleet.create({ agents, cluster: { url: "${NATS}" }, workers }, { env });
    return { ...scripted(fleet, [id]), cable };
  });
  return { machines: await Promise.all(machines), nats };
}
