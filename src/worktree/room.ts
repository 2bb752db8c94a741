// Runs git and commands in one folder, inside a sandbox. A lane can write to the git folder, so no git of ours that
// writes or reads a working tree runs outside one.
import { delimiter } from "node:path";
import { text } from "node:stream/consumers";
import type { Environment } from "../manifest/types.ts";
import { commandEnvironment } from "../policy/command-environment.ts";
import type { Neighbours } from "../protocol/lane-methods.ts";
import { Commands, start } from "../sandbox/commands.ts";
import { Confinement } from "../sandbox/confinement.ts";
import { followOrKeep } from "../sandbox/links.ts";
import { ownCode } from "../sandbox/own-code.ts";
import { RuleBook, type Site } from "../sandbox/rules.ts";
import { Failure } from "../system/failure.ts";
import type { Order } from "./jobs.ts";
import { committerOf } from "./names.ts";
import { TRUE_HISTORY } from "./repository.ts";

const GIT_TIMEOUT_MS = 600_000;
const KEPT_OUTPUT = 6000;

/** As the lane has it. This process keeps only the part that no agent can write to. */
const LANE_PATH = process.env.PATH;

const GIT_SETTINGS = Object.entries({
  "core.hooksPath": "/dev/null",
  "core.fsmonitor": "false",
  // A landing that has been reported must outlast a power cut.
  "core.fsync": "committed,reference",
  "core.quotePath": "false",
  "submodule.recurse": "false",
  "commit.gpgSign": "false",
  "log.showSignature": "false",
});

/** Makes git run no hook, believe no replaced history, take paths as they are and lock nothing just to look. */
const GIT_ENVIRONMENT: Environment = {
  GIT_CONFIG_COUNT: String(GIT_SETTINGS.length),
  ...Object.fromEntries(
    GIT_SETTINGS.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]),
  ),
  ...TRUE_HISTORY,
  GIT_LITERAL_PATHSPECS: "1",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_COMMITTER_NAME: "orchestrator",
  EMAIL: process.env.EMAIL ?? "orchestrator@localhost",
};

const enginePaths = () => ({ runsOutside: ownCode() });

/** What is kept from an agent that works at this site. */
export const guardsAt = (site: Site, neighbours: Neighbours) =>
  new RuleBook(site, enginePaths()).rules(neighbours, "write").guards;

/** The fields of output that `-z` has ended with NULs. */
export const fields = (output: string): string[] => output.split("\0").slice(0, -1);
export const asFields = (paths: string[]): string => paths.map((path) => `${path}\0`).join("");

interface ScriptOptions {
  input?: string;
  /** An exit status that is an answer, and no failure. */
  allow?: number;
  /** It is ended once it has printed more. */
  mostBytes?: number;
}

export class Room {
  readonly #confinement: Confinement;
  readonly #order: Order;

  static async enter(site: Site, neighbours: Neighbours, order: Order): Promise<Room> {
    const trusted = process.env.PATH;
    process.env.PATH = LANE_PATH;
    const confinement = new Confinement(site, enginePaths(), () => neighbours);
    process.env.PATH = trusted;
    const problem = await confinement.whyUnconfined();
    if (problem) throw new Failure(`A worktree needs the sandbox, or restrictToWorkspace: false. ${problem}`);
    return new Room(confinement, order);
  }

  private constructor(confinement: Confinement, order: Order) {
    this.#confinement = confinement;
    this.#order = order;
  }

  /** What git printed, less its last line break. */
  async git(...args: string[]): Promise<string> {
    return (await this.script('exec git "$@"', args)).output.replace(/\n$/, "");
  }

  /** Runs a shell script of our own, which stops at its first failure. */
  async script(script: string, args: string[], { input = "", allow, mostBytes = Infinity }: ScriptOptions = {}) {
    const path = process.env.PATH?.split(delimiter).map((folder) => followOrKeep(folder).real);
    const argv = ["/bin/sh", "-ec", `PATH=$1; shift\n${script}`, "sh", path?.join(delimiter) ?? "", ...args];
    const env = { ...this.#environment(), ...GIT_ENVIRONMENT, GIT_AUTHOR_NAME: committerOf(this.#order.owner.id) };
    const launch = this.#confinement.launch(argv, env);
    const child = start(launch, this.#confinement.workspace);
    const end = () => child.pid && child.exitCode === null && process.kill(-child.pid, "SIGKILL");
    const timer = setTimeout(end, GIT_TIMEOUT_MS);
    const chunks: Buffer[] = [];
    let size = 0;
    child.stdin?.on("error", () => {}).end(input);
    child.stdout?.on("data", (chunk: Buffer) => {
      if (size > mostBytes) return;
      chunks.push(chunk);
      size += chunk.length;
      if (size > mostBytes) end();
    });
    const [status, said] = await Promise.all([
      new Promise<number | null>((resolve, reject) => child.once("close", resolve).once("error", reject)),
      child.stderr ? text(child.stderr) : "",
    ]).finally(() => clearTimeout(timer));
    const [undone] = launch.check();
    if (undone) throw new Failure(undone);
    const cut = size > mostBytes;
    if (status !== 0 && status !== allow && !cut) {
      const why = said.trim().slice(-KEPT_OUTPUT) || (status === null ? "it was ended" : `exit ${status}`);
      throw new Failure(`git failed in ${this.#confinement.workspace}: ${why}`);
    }
    return { status, cut, said: said.trim(), output: Buffer.concat(chunks, Math.min(size, mostBytes)).toString() };
  }

  /** Runs the person's `setup` or `check` as the lane's own command would be run. Says how it failed, if it did. */
  async run(command: string, signal: AbortSignal): Promise<{ how: string; output: string } | undefined> {
    const { execTimeout } = this.#order.owner;
    const commands = new Commands(this.#confinement, () => {});
    let output = Buffer.alloc(0);
    const { status, undone } = await commands.run(command, {
      env: this.#environment(),
      timeoutSeconds: execTimeout,
      signal,
      onOutput(data) {
        output = Buffer.concat([output, data]).subarray(-KEPT_OUTPUT);
      },
    });
    await commands.stopAll();
    if (status === 0 && undone.length === 0) return undefined;
    const how = status === "timeout" ? `ended after ${execTimeout} s, which is execTimeout` : `exit ${status}`;
    return { how: undone[0] ?? how, output: output.toString().trimEnd() };
  }

  #environment(): Environment {
    const { secrets, owner } = this.#order;
    return commandEnvironment(process.env, { ...secrets, ...owner.neighbours }, this.#confinement.sandboxed);
  }
}
