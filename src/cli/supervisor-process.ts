// Starts a supervisor under its keeper, and sees one out.
import { spawn } from "node:child_process";
import { setTimeout as pause } from "node:timers/promises";
import { mayBeSecret } from "../manifest/references.ts";
import { parseSecretsFile } from "../manifest/secrets-file.ts";
import { isSettingVariable, pickVariables } from "../manifest/setting-variables.ts";
import { readSecrets } from "../manifest/sources.ts";
import type { Environment } from "../manifest/types.ts";
import { LANE_MARKER, readAddress } from "../protocol/address.ts";
import { type Connection, greet } from "../protocol/client.ts";
import { KEEPER_SCRIPT, type StartMode, type StartReport } from "../protocol/keeper.ts";
import type { PersonResults } from "../protocol/methods.ts";
import { Disconnected } from "../protocol/peer.ts";
import { cachedBundle } from "../system/build.ts";
import { Code, Failure, hasCode } from "../system/failure.ts";
import { findNode } from "../system/node.ts";
import { identify, isRunning, processTable, signal, untilEnded } from "../system/processes.ts";

const DEADLINE_MS = 30_000;
/** How long to give a supervisor that holds the lock to open its socket, or to finish going down. */
const PATIENCE_MS = 1000;

/** The optimising compiler takes 10 MB once it has run, so it is kept for a fleet that is under sustained load. */
const NODE_FLAGS = [
  ...["--disable-warning=ExperimentalWarning", "--max-semi-space-size=1", "--no-maglev"],
  ...["--invocation-count-for-turbofan=8000", "--invocation-count-for-osr=8000"],
];

/**
 * What a command other than `up` gives a fleet that has no environment: its keys, tools and the like, but
 * nothing that would override the manifest or claw.env. That part is for the command's own agents.
 */
function withoutOverrides(root: string, env: Environment): Environment {
  let inFile = new Map<string, string>();
  try {
    inFile = parseSecretsFile(readSecrets(root), { errorElsewhere() {} });
  } catch {
    // The supervisor reports what is wrong with the file.
  }
  const differs = (name: string) => mayBeSecret(name) && inFile.has(name) && inFile.get(name) !== env[name];
  return pickVariables(env, (name) => !isSettingVariable(name) && !differs(name));
}

function spawnSupervisor(root: string, wanted: StartMode): Promise<StartReport> {
  // A fleet that has only lost its supervisor is not down, and keeps its environment.
  const mode = wanted === "lend" && readAddress(root) ? "adopt" : wanted;
  const argv = [findNode(), ...NODE_FLAGS, ...cachedBundle("supervisor.cjs"), root, mode];
  // Started from inside a lane, it would carry that lane's marker and be ended with it.
  const { [LANE_MARKER]: _, ...env } = process.env;
  const keeper = spawn("/bin/sh", ["-c", KEEPER_SCRIPT, "orchestrator-keeper", ...argv], {
    cwd: "/",
    env: mode === "start" ? env : withoutOverrides(root, env),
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

/** A supervisor that is frozen can't be asked to leave. It is killed, and its keeper starts one that can. */
async function greetOrReplace(root: string): Promise<Connection> {
  try {
    return await greet(root);
  } catch (error) {
    const keeper = readAddress(root)?.keeper;
    if (!(hasCode(error, Code.timedOut) && keeper && isRunning(keeper))) throw error;
    const frozen = processTable.all().filter(({ parent }) => parent === keeper.pid);
    for (const supervisor of frozen) signal(supervisor, "SIGKILL");
    await untilEnded(frozen, DEADLINE_MS);
    await ensureSupervisor(root, "adopt");
    return greet(root);
  }
}

/** Asks the supervisor to do something that ends it, and resolves when it and its keeper are gone. */
export async function seeOut<Result>(root: string, method: "down" | "handOver", params = {}): Promise<Result> {
  const { peer, hello } = await greetOrReplace(root);
  const leaving = [identify(hello.pid), readAddress(root)?.keeper].filter((found) => found !== undefined);
  try {
    const result = await peer.request<Result>(method, params);
    await untilEnded(leaving, DEADLINE_MS);
    return result;
  } finally {
    peer.close();
  }
}

/** Resolves when the fleet's address is gone, whichever supervisor that takes. */
export async function takeDown(root: string): Promise<string[]> {
  const deadline = Date.now() + 2 * DEADLINE_MS;
  while (readAddress(root)) {
    if (Date.now() > deadline) throw new Failure("The fleet did not go down within a minute.", Code.timedOut);
    try {
      return (await seeOut<PersonResults["down"]>(root, "down")).stopped;
    } catch (error) {
      if (!(error instanceof Disconnected)) throw error;
    }
    // Lanes outlive a supervisor, and only a supervisor knows them.
    const { outcome } = await spawnSupervisor(root, "close");
    await untilEnded([readAddress(root)?.keeper ?? []].flat(), outcome === "started" ? DEADLINE_MS : 100);
  }
  return [];
}

/**
 * Runs `use` once a supervisor answers, and tells it whether that one was started for it.
 * Bad input starts nothing: a supervisor that was started only to refuse it is taken down again.
 */
export async function withSupervisor<Result>(
  root: string,
  use: (startedHere: boolean) => Promise<Result>,
  mode: StartMode = "adopt",
): Promise<Result> {
  const wasDown = readAddress(root) === undefined;
  const startedHere = await ensureSupervisor(root, mode);
  try {
    return await use(startedHere);
  } catch (error) {
    if (hasCode(error, Code.badInput) && wasDown && startedHere) await seeOut(root, "down");
    if (!hasCode(error, Code.notUp)) throw error;
    // It was going down as we came.
    await untilEnded([readAddress(root)?.keeper ?? []].flat(), PATIENCE_MS);
    return withSupervisor(root, use, mode);
  }
}
