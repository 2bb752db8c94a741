import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { Pm2 } from "../pm2.ts";
import { laneNames, type Row, type Sides } from "../row.ts";
import { ask, newPrompt, timeToModel } from "../timing.ts";

const LANES = 3;
/** Long enough for the garbage collection that V8 does once a process has gone quiet. */
const SETTLE_MS = 15_000;
const WATCH_MS = 30_000;

const ps = (field: string, pid: number) => execFileSync("ps", ["-o", `${field}=`, "-p", `${pid}`]).toString();

const residentMb = (pid: number): number => Number(ps("rss", pid)) / 1024;

/** Linux's `ps` counts whole seconds, so there this reads the scheduler's nanoseconds for each thread. */
function cpuMs(pid: number): number {
  if (process.platform !== "linux") {
    const parts = ps("time", pid).split(":");
    return parts.reduce((seconds, part) => seconds * 60 + Number(part), 0) * 1000;
  }
  const ofThread = (thread: string) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + ofThread(thread), 0) / 1e6;
}

/** All three run on the supervisor's Node, and are watched over the same time. */
export const idle: Row = {
  manifest: { workers: laneNames(LANES) },
  async measure(fleet, defer) {
    const bare = fleet.exec(process.execPath, [fleet.write("idle.cjs", "setInterval(() => {}, 2 ** 30);")]);
    defer(() => bare.kill());
    const pm2 = new Pm2(fleet, process.execPath, LANES);
    defer(() => pm2.stop());
    await timeToModel(fleet, (prompt) => pm2.start(prompt), LANES);
    await fleet.ok("up");
    await ask(fleet, ["@all"], newPrompt());
    const pids = { floor: Number(bare.child.pid), peer: pm2.daemonPid, ours: (await fleet.status()).supervisor.pid };
    const each = (read: (pid: number) => number): Sides<number[]> => ({
      floor: [read(pids.floor)],
      peer: [read(pids.peer)],
      ours: [read(pids.ours)],
    });

    await pause(SETTLE_MS);
    const before = new Map(Object.values(pids).map((pid) => [pid, cpuMs(pid)]));
    await pause(WATCH_MS);
    const cpu = each((pid) => ((cpuMs(pid) - Number(before.get(pid))) / WATCH_MS) * 100);
    const [title, floor] = [`Idle supervisor of ${LANES} lanes`, "bare node"];
    return [
      {
        title: `${title}: memory`,
        unit: "MB",
        floor,
        samples: each(residentMb),
        targets: [{ of: "floor", atMost: 1.6 }],
      },
      { title: `${title}: CPU`, unit: "% of a core", floor, samples: cpu, targets: [{ atMost: 0.1 }] },
    ];
  },
};
