// The peer: pm2, supervising Pi in RPC mode.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { identify, untilEnded } from "../../src/system/processes.ts";
import type { Fleet } from "../../test/rig/fleet.ts";
import { type PlainPi, plainPi, rpcPrompt } from "./plain-pi.ts";

export const PM2_VERSION = "7.0.4";

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "orchestrator", `pm2-${PM2_VERSION}`);
const pm2Cli = join(cache, "node_modules", "pm2", "bin", "pm2");

function install(): void {
  // npm writes this file last.
  if (existsSync(join(cache, "node_modules", ".package-lock.json"))) return;
  console.error(`Installing pm2 ${PM2_VERSION} into ${cache}`);
  mkdirSync(cache, { recursive: true });
  const quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync("npm", ["install", "--prefix", cache, ...quietly, `pm2@${PM2_VERSION}`], { stdio: ["ignore", 2, 2] });
}

/** A pm2 with a home of its own, whose CLI and daemon run on `node`. */
export class Pm2 {
  readonly #fleet: Fleet;
  readonly #node: string;
  readonly #home: string;
  readonly #pis: PlainPi[];

  constructor(fleet: Fleet, node: string, count: number) {
    install();
    this.#fleet = fleet;
    this.#node = node;
    this.#home = join(fleet.home, "pm2");
    this.#pis = Array.from({ length: count }, (_, index) => plainPi(fleet, `peer${index}`));
    // Without this file, pm2 takes it for its first run and looks for an update.
    fleet.write(join(this.#home, "touch"), "");
  }

  run(...args: string[]): Promise<string> {
    const env = { PM2_HOME: this.#home, PM2_DISABLE_VERSION_CHECK: "true", PM2_DISCRETE_MODE: "true" };
    return this.#fleet.exec(this.#node, [pm2Cli, ...args], { env }).ok();
  }

  /** One command starts the daemon and each Pi. The prompt is already on their stdin, so it costs pm2 no `send`. */
  start(prompt: string): Promise<string> {
    const feed = `exec "$@" --mode rpc < <(printf '%s\\n' "$0"; exec cat)`;
    return this.#start(({ argv }) => ["bash", "-c", feed, rpcPrompt(prompt), ...argv]);
  }

  /** As `start`, with no prompt and with nothing between pm2 and Pi's stdin. */
  startIdle(): Promise<string> {
    return this.#start(({ argv }) => [...argv, "--mode", "rpc"]);
  }

  /** To the first Pi. */
  send(prompt: string): Promise<string> {
    return this.run("send", "0", rpcPrompt(prompt));
  }

  get daemonPid(): number {
    return Number(readFileSync(join(this.#home, "pm2.pid"), "utf8"));
  }

  async stop(): Promise<void> {
    const daemon = identify(this.daemonPid);
    await this.run("kill");
    if (daemon && !(await untilEnded([daemon], 30_000))) throw new Error("pm2's daemon outlived `pm2 kill`.");
  }

  #start(commandOf: (pi: PlainPi) => string[]): Promise<string> {
    const apps = this.#pis.map((pi, index) => {
      const [script, ...args] = commandOf(pi);
      return { name: `pi${index}`, script, args, cwd: pi.cwd, interpreter: "none" };
    });
    return this.run("start", this.#fleet.write("pm2.json", JSON.stringify({ apps })));
  }
}
