// Starts a supervisor under its keeper, and sees one out.
import { spawn } from "node:child_process";
import { setTimeout as pause } from "node:timers/promises";
import { LANE_MARKER, readAddress } from "../protocol/address.ts";
import { greet } from "../protocol/client.ts";
import { KEEPER_SCRIPT, type StartMode, type StartReport } from "../protocol/keeper.ts";
import { Disconnected } from "../protocol/peer.ts";
import { bundlePath } from "../system/build.ts";
import { Code, Failure } from "../system/failure.ts";
import { findNode } from "../system/node.ts";
import { identify, untilEnded } from "../system/processes.ts";

const DEADLINE_MS = 30_000;
/** How long to give a supervisor that holds the lock to open its socket, or to finish going down. */
const PATIENCE_MS = 1000;

/** The optimising compilers and a large young generation would cost a quarter more memory for 2% more speed. */
const NODE_FLAGS = ["--disable-warning=ExperimentalWarning", "--no-opt", "--no-maglev", "--max-semi-space-size=1"];

export function spawnSupervisor(root: string, mode: StartMode): Promise<StartReport> {
  const argv = [findNode(), ...NODE_FLAGS, bundlePath("supervisor.cjs"), root, mode];
  // Started from inside a lane, it would carry that lane's marker and be ended with it.
  const { [LANE_MARKER]: _, ...env } = process.env;
  const keeper = spawn("/bin/sh", ["-c", KEEPER_SCRIPT, "orchestrator-keeper", ...argv], {
    cwd: "/",
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  return new Promise<StartReport>((resolve, reject) => {
    const silent = () => {
      keeper.kill();
      reject(new Failure(`The supervisor did not start. To see why, run: ${argv.join(" ")}`));
    };
    const deadline = setTimeout(silent, DEADLINE_MS);
    let line = "";
    keeper.on("error", reject);
    keeper.stdout.setEncoding("utf8").on("end", silent);
    keeper.stdout.on("data", (text: string) => {
      line += text;
      if (!line.includes("\n")) return;
      keeper.stdout.off("end", silent).destroy();
      keeper.unref();
      const report: StartReport = JSON.parse(line.slice(0, line.indexOf("\n")));
      if (report.outcome === "refused") reject(new Failure(report.message, report.code));
      else resolve(report);
    });
    keeper.stdout.on("close", () => clearTimeout(deadline));
  });
}

/** The pid of the supervisor that answers, if one does. */
export async function answeringSupervisor(root: string): Promise<number | undefined> {
  try {
    const { peer, hello } = await greet(root);
    peer.close();
    return hello.pid;
  } catch (error) {
    if (error instanceof Disconnected) return undefined;
    throw error;
  }
}

/** Resolves once a supervisor answers, to whether this call started it. Any number of these may race. */
export async function ensureSupervisor(root: string, mode: StartMode): Promise<boolean> {
  const deadline = Date.now() + DEADLINE_MS;
  for (let nextSpawn = 0; Date.now() < deadline; await pause(10)) {
    if (await answeringSupervisor(root)) return false;
    if (Date.now() < nextSpawn) continue;
    if ((await spawnSupervisor(root, mode)).outcome === "started") return true;
    nextSpawn = Date.now() + PATIENCE_MS * (0.5 + Math.random());
  }
  throw new Failure(`Another supervisor holds ${root}, but does not answer.`, Code.timedOut);
}

/** Asks the supervisor to do something that ends it, and resolves when it and its keeper are gone. */
export async function seeOut<Result>(root: string, method: "down" | "handOver", params = {}): Promise<Result> {
  const { peer, hello } = await greet(root);
  const leaving = [identify(hello.pid), readAddress(root)?.keeper].filter((found) => found !== undefined);
  try {
    const result = await peer.request<Result>(method, params);
    await untilEnded(leaving, DEADLINE_MS);
    return result;
  } finally {
    peer.close();
  }
}
