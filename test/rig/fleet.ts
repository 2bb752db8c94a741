import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Client } from "../../src/protocol/client.ts";
import type { FleetEvent, LaneState, Status, WorkerStatus } from "../../src/protocol/methods.ts";
import { findNode } from "../../src/system/node.ts";
import { type ProcessInfo, processTable, signal, untilEnded } from "../../src/system/processes.ts";
import { addressPath, manifestPath } from "../../src/system/project.ts";
import { Command, type CommandOptions, contains, type Env, type Result } from "./command.ts";
import { neutralEnv } from "./environment.ts";
import { type ManifestSpec, manifestFrom } from "./manifest.ts";
import { ModelServer } from "./model-server.ts";
import { builtCli, userNode } from "./paths.ts";
import { poll, withDeadline } from "./waiting.ts";
import type { Json } from "./wires.ts";

export interface FleetOptions {
  /** The project folder's name. It may have several levels. */
  folder?: string;
  /** Added to every command's environment. */
  env?: Env;
}

/** A manifest, or a function of the model server for one that names its address. */
export type FleetSpec = ManifestSpec | ((server: ModelServer) => ManifestSpec);

/** A temporary project with a home folder and a model server of its own, driven through the built CLI. */
export class Fleet {
  readonly server: ModelServer;
  readonly root: string;
  readonly home: string;
  /** The user's own Pi folder, where a login would be. */
  readonly piFolder: string;
  /** The whole environment of its commands: nothing is inherited but PATH. */
  readonly env: Env;
  readonly #base: string;
  readonly #commands = new Set<Command>();
  #client: Client | undefined;
  #tmuxSocket: string | undefined;

  /** Starts no lane. With no `spec`, the project has no manifest. */
  static async create(spec?: FleetSpec, options: FleetOptions = {}): Promise<Fleet> {
    const fleet = new Fleet(await ModelServer.start(), options);
    if (spec) fleet.writeManifest(spec);
    return fleet;
  }

  private constructor(server: ModelServer, { folder = "project", env }: FleetOptions) {
    this.server = server;
    // Not os.tmpdir(): on macOS that takes half of the 103 bytes that a socket's path may have.
    this.#base = realpathSync(mkdtempSync("/tmp/orc-"));
    this.root = join(this.#base, folder);
    this.home = join(this.#base, "home");
    this.piFolder = join(this.home, ".pi", "agent");
    const temporary = join(this.#base, "t");
    for (const path of [this.root, this.piFolder, temporary]) mkdirSync(path, { recursive: true });
    this.env = {
      ...neutralEnv,
      TERM: "xterm-256color",
      HOME: this.home,
      TMPDIR: temporary,
      PI_CODING_AGENT_DIR: this.piFolder,
      PI_OFFLINE: "1",
      ORCHESTRATOR_NODE: findNode(),
      ...env,
    };
  }

  /** Writes a file, at a path that is absolute or starts at the project root, and returns where. */
  write(path: string, text: string): string {
    const file = resolve(this.root, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    return file;
  }

  writeManifest(spec: FleetSpec): void {
    const manifest = manifestFrom(typeof spec === "function" ? spec(this.server) : spec, this.server.apiBase);
    this.write(manifestPath(this.root), JSON.stringify(manifest, null, 2));
  }

  /** Starts any program in the project, with the fleet's environment. `close` ends it if it still runs. */
  exec(program: string, args: string[], { input, env, cwd = "." }: CommandOptions = {}): Command {
    const command = new Command(program, args, { input, env: { ...this.env, ...env }, cwd: resolve(this.root, cwd) });
    const forget = () => this.#commands.delete(command);
    this.#commands.add(command);
    command.result.then(forget, forget);
    return command;
  }

  /** Starts `orchestrator` and does not wait for it. */
  spawn(args: string[], options?: CommandOptions): Command {
    return this.exec(userNode, [builtCli, ...args], options);
  }

  run(args: string[], options?: CommandOptions): Promise<Result> {
    return this.spawn(args, options).result;
  }

  /** The command's stdout, as printed. Rejects unless it exits 0. */
  ok(...args: string[]): Promise<string> {
    return this.spawn(args).ok();
  }

  /** As `ok`, with `--json` added and the output parsed. */
  async json(...args: string[]): Promise<Json> {
    const end = args.includes("--") ? args.indexOf("--") : args.length;
    return JSON.parse(await this.ok(...args.toSpliced(end, 0, "--json")));
  }

  get client(): Client {
    this.#client ??= new Client(this.root);
    return this.#client;
  }

  async status(): Promise<Status> {
    const status = await this.client.call("status", {});
    this.#tmuxSocket = status.tmux.socket;
    return status;
  }

  async worker(id: string): Promise<WorkerStatus> {
    const worker = (await this.status()).workers.find((worker) => worker.id === id);
    if (!worker) throw new Error(`The status has no worker ${id}.`);
    return worker;
  }

  /** The fleet's status once it matches. It is read again after each event. */
  untilStatus(matches: (status: Status) => unknown, awaited = `a status that matches ${matches}`): Promise<Status> {
    let status: Status | undefined;
    return withDeadline(
      () => `${awaited}. The last status: ${JSON.stringify(status, null, 2)}`,
      async (deadline) => {
        // The cursor is taken first, so that no change falls between a status and the wait that follows it.
        let after = await this.cursor();
        for (status = await this.status(); !matches(status); status = await this.status()) {
          deadline.throwIfAborted();
          after = (await this.client.call("events", { after, wait: true })).cursor;
        }
        return status;
      },
    );
  }

  /** The worker's status once it is in that state, or matches. */
  async until(id: string, wanted: LaneState | ((worker: WorkerStatus) => unknown)): Promise<WorkerStatus> {
    const matches = typeof wanted === "string" ? ({ state }: WorkerStatus) => state === wanted : wanted;
    const find = ({ workers }: Status) => workers.find((worker) => worker.id === id && matches(worker));
    return find(await this.untilStatus(find, `${id} to match ${wanted}`)) as WorkerStatus;
  }

  /** Marks the present, for `event` and `events`. */
  async cursor(): Promise<number> {
    return (await this.client.call("events", { last: 1 })).cursor;
  }

  async events(after = 0): Promise<FleetEvent[]> {
    const { items, cursor, more } = await this.client.call("events", { after });
    return more ? [...items, ...(await this.events(cursor))] : items;
  }

  /** The first event, past or future, that matches. */
  event(matches: (event: FleetEvent) => unknown, after = 0): Promise<FleetEvent> {
    return withDeadline(
      () => `an event that matches ${matches}`,
      async (deadline) => {
        for (;;) {
          const { items, cursor } = await this.client.call("events", { after, wait: true });
          const found = items.find(matches);
          if (found) return found;
          deadline.throwIfAborted();
          after = cursor;
        }
      },
    );
  }

  /** Runs tmux on the fleet's private server, and gives its stdout. */
  async tmux(...args: string[]): Promise<string> {
    const socket = this.#tmuxSocket ?? (await this.status()).tmux.socket;
    return this.exec("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...args]).ok();
  }

  /** Types in the lane's pane as a person would, without pressing Enter. */
  async type(id: string, text: string): Promise<void> {
    await this.tmux("send-keys", "-t", await this.#pane(id), "-l", "--", text.replace(/;$/, "\\;"));
  }

  /** Keys have tmux's names: Enter, Escape, C-c. */
  async press(id: string, ...keys: string[]): Promise<void> {
    await this.tmux("send-keys", "-t", await this.#pane(id), ...keys);
  }

  async screen(id: string): Promise<string> {
    return this.tmux("capture-pane", "-p", "-J", "-t", await this.#pane(id));
  }

  async untilScreen(id: string, wanted: string | RegExp): Promise<string> {
    let screen = "";
    await poll(
      () => `${wanted} on the screen of ${id}:\n${screen}`,
      async () => {
        screen = await this.screen(id);
        return contains(screen, wanted);
      },
    );
    return screen;
  }

  /** The entries of each of the lane's conversations, the last written last. Like Pi, it skips a torn line. */
  transcripts(id: string): Json[][] {
    const folder = join(this.root, ".pi", "clawas", "lanes", id, "sessions");
    return (existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [])
      .filter((name) => name.endsWith(".jsonl"))
      .map((name) => join(folder, name))
      .sort((a, b) => statSync(a).mtimeMs - statSync(b).mtimeMs)
      .map((file) => readFileSync(file, "utf8").split("\n").flatMap(parsedOrSkipped));
  }

  /** Every live process of this fleet, known by the HOME in its environment. Running commands count too. */
  processes(): (ProcessInfo & { command: string })[] {
    const all = processTable.all();
    const ours = new Set(processTable.holding(`HOME=${this.home}`, all));
    return all.filter(({ pid }) => ours.has(pid)).map((found) => ({ ...found, command: commandLine(found.pid) }));
  }

  /** Runs `down` and removes everything. Rejects if `down` failed or left a process. */
  async close(): Promise<void> {
    this.#client?.close();
    const faults: string[] = [];
    if (existsSync(addressPath(this.root))) {
      const down = () => this.ok("down");
      await withDeadline(() => "`down`", down).catch((error) => faults.push(error.message));
    }
    const commands = [...this.#commands].map(({ child }) => child.pid);
    const left = this.processes().filter(({ pid }) => !commands.includes(pid));
    faults.push(...left.map(({ pid, command }) => `Left running: ${pid} ${command}`));
    await this.killAll();
    rmSync(this.#base, { recursive: true, force: true });
    await this.server.close();
    if (faults.length > 0) throw new Error(faults.join("\n"));
  }

  /** Ends every process with no chance to tidy up, as a power cut does. */
  async killAll(): Promise<void> {
    for (let left = this.processes(); left.length > 0; left = this.processes()) {
      // All are stopped first, so that none sees another die and acts on it.
      for (const name of ["SIGSTOP", "SIGKILL"] as const) for (const target of left) signal(target, name);
      if (!(await untilEnded(left, 10_000))) throw new Error(`SIGKILL did not end ${JSON.stringify(left)}`);
    }
  }

  async #pane(id: string): Promise<string> {
    const { pane } = await this.worker(id);
    if (!pane) throw new Error(`${id} has no pane.`);
    return pane;
  }
}

function parsedOrSkipped(line: string): Json[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}

function commandLine(pid: number): string {
  return spawnSync("ps", ["-ww", "-o", "args=", "-p", String(pid)], { encoding: "utf8" }).stdout?.trim() ?? "";
}
