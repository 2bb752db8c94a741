import { setTimeout as pause } from "node:timers/promises";
import { allReports } from "./collect.ts";
import type { Run } from "./run.ts";
import { ignoreOutage, isFullDisk } from "./sender.ts";

const ROUND_MS = 500;
/** With no message moving for this long, the fleet is stuck, and the checker will name what is left. */
const STUCK_MS = 60_000;

/** Plays the person who resumes a lane that has given up, and notes why it had. */
async function resumeLanes({ machines }: Run, log: string[]): Promise<void> {
  for (const { fleet, lanes } of machines) {
    for (const { id, state, reason } of (await fleet.status()).workers) {
      if (!lanes.includes(id) || (state !== "failed" && state !== "blocked")) continue;
      // It must go on by itself.
      if (state === "blocked" && isFullDisk(reason)) continue;
      await fleet.client.call("resume", { worker: id });
      log.push(`${id} ${state}: ${reason?.split("\n")[0]}`);
    }
  }
}

export async function keepResuming(run: Run, log: string[]): Promise<void> {
  for (; !run.over(); await pause(ROUND_MS)) await resumeLanes(run, log).catch(ignoreOutage);
}

/** Resolves when no message is open, or the fleet is stuck. */
export async function drain(run: Run, log: string[]): Promise<void> {
  let [seen, movedAt] = ["not yet", Date.now()];
  for (; Date.now() - movedAt < STUCK_MS; await pause(ROUND_MS)) {
    await resumeLanes(run, log);
    const queues = await Promise.all(run.machines.map(({ fleet }) => fleet.client.call("queue", {})));
    const open = queues.flatMap(({ items }) => items.map(({ id }) => id)).join();
    const counts = await Promise.all(run.machines.map(async ({ fleet }) => (await allReports(fleet)).length));
    // Twice, since the machines are not all asked at the same instant.
    if (open === "" && seen === "" && new Set(counts).size === 1) return;
    if (open !== seen) [seen, movedAt] = [open, Date.now()];
  }
}
