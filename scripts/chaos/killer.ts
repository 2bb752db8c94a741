import { setTimeout as pause } from "node:timers/promises";
import { laneMarker } from "../../src/supervisor/lanes/launch-script.ts";
import { type ProcessInfo, processTable, signal } from "../../src/system/processes.ts";
import { poll } from "../../test/rig/waiting.ts";
import { Random } from "./random.ts";
import type { Kill } from "./records.ts";
import type { Run } from "./run.ts";
import { ignoreFullDisk } from "./sender.ts";
import { type Machine, orchestrator } from "./site.ts";

const LONGEST_PAUSE_MS = 2100;
/** Longer than it takes to find a machine unreachable. */
const LONGEST_OUTAGE_MS = 12_000;
const LONGEST_FULL_DISK_MS = 3000;
const TARGETS = { lane: 30, supervisor: 13, tmux: 3, "all three": 2, everything: 2 };

/** Sorts the fleet's processes without asking the supervisor, so that a kill can also land while that is starting. */
function survey({ fleet }: Machine) {
  const everything = fleet.processes();
  const isOurs = (wanted: number) => everything.some(({ pid }) => pid === wanted);
  const tmux = everything.filter(
    ({ command, parent }) => /^\S*tmux/.test(command) && !isOurs(parent) && parent !== process.pid,
  );
  const supervisor = everything.filter(({ command }) => /supervisor\.cjs/.test(command) && !/keeper/.test(command));
  const panes = everything.filter(({ parent }) => tmux.some(({ pid }) => pid === parent));
  const ofLane = (lane: string) => {
    const marked = processTable.holding(laneMarker(fleet.root, lane), panes);
    return panes.filter(({ pid }) => marked.includes(pid));
  };
  return { everything, tmux, supervisor, ofLane };
}

function victimsOf(machine: Machine, target: keyof typeof TARGETS, lane: string): ProcessInfo[] {
  const { everything, tmux, supervisor, ofLane } = survey(machine);
  return { lane: ofLane(lane), supervisor, tmux, "all three": [...ofLane(lane), ...supervisor, ...tmux], everything }[
    target
  ];
}

/** Kills with -9 until the run ends, and notes each kill that found something to hit. */
export async function keepKilling(run: Run, log: Kill[]): Promise<void> {
  const { machines, seed, over } = run;
  const random = new Random(seed, "killer");
  for (;;) {
    await pause(random.below(LONGEST_PAUSE_MS));
    if (over()) return;
    const [target, lane] = [random.weighted(TARGETS), random.pick(run.lanes)];
    const machine = machines.find(({ lanes }) => lanes.includes(lane)) as Machine;
    const { fleet } = machine;
    const victims = victimsOf(machine, target, lane);
    if (victims.length === 0) continue;
    const lanes = target === "supervisor" ? [] : target === "lane" ? [lane] : machine.lanes;
    log.push({ at: Date.now(), target, lanes, pids: victims.map(({ pid }) => pid) });
    if (target === "everything") {
      await fleet.killAll();
      await poll(
        () => "`up` after everything was killed",
        () => orchestrator(machine, "up").then(() => true, ignoreFullDisk),
      );
    } else {
      for (const victim of victims) signal(victim, "SIGKILL");
    }
  }
}

/** Fills the disk to the last block for a while, about a fifth of the time. The kills go on meanwhile. */
export async function keepFilling({ machines: [{ disk }], seed, over }: Run, log: Kill[]): Promise<void> {
  const random = new Random(seed, "disk");
  while (disk && !over()) {
    await pause(random.below(4 * LONGEST_FULL_DISK_MS));
    log.push({ at: Date.now(), target: "disk", lanes: [], pids: [] });
    disk.fill();
    await pause(random.below(LONGEST_FULL_DISK_MS));
    disk.free();
  }
}

/** In turns: cuts a machine off for a while, and kills the NATS server and starts it again. All is mended at the end. */
export async function keepDisconnecting({ machines, nats, seed, over }: Run, log: Kill[]): Promise<void> {
  const random = new Random(seed, "network");
  for (let round = 0; nats && !over(); round++) {
    await pause(random.below(LONGEST_OUTAGE_MS / 4));
    const { cable } = random.pick(machines);
    const cuts = round % 2 === 0;
    log.push({ at: Date.now(), target: cuts ? "cable" : "nats", lanes: [], pids: [] });
    await (cuts ? cable?.cut() : nats.kill());
    await pause(random.below(cuts ? LONGEST_OUTAGE_MS : LONGEST_OUTAGE_MS / 4));
    await (cuts ? cable?.mend() : nats.restart());
  }
}
