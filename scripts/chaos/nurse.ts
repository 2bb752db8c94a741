import { setTimeout as pause } from "node:timers/promises";
import type { Run } from "./run.ts";
import { ignoreDisconnection } from "./sender.ts";

const ROUND_MS = 500;
/** With no message moving for this long, the fleet is stuck, and the checker will name what is left. */
const STUCK_MS = 60_000;

/** Plays the person who resumes a lane that has given up, and notes why it had. */
async function resumeLanes({ fleet }: Run, log: string[]): Promise<void> {
  for (const { id, state, reason } of (await fleet.status()).workers) {
    if (state !== "failed" && state !== "blocked") continue;
    await fleet.client.call("resume", { worker: id });
    log.push(`${id} ${state}: ${reason?.split("\n")[0]}`);
  }
}

export async function keepResuming(run: Run, log: string[]): Promise<void> {
  for (; !run.over(); await pause(ROUND_MS)) await resumeLanes(run, log).catch(ignoreDisconnection);
}

/** Resolves when no message is open, or the fleet is stuck. */
export async function drain(run: Run, log: string[]): Promise<void> {
  let [seen, movedAt] = ["", Date.now()];
  for (; Date.now() - movedAt < STUCK_MS; await pause(ROUND_MS)) {
    await resumeLanes(run, log);
    const { items } = await run.fleet.client.call("queue", {});
    if (items.length === 0) return;
    const open = items.map(({ id }) => id).join();
    if (open !== seen) [seen, movedAt] = [open, Date.now()];
  }
}
