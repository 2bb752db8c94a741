import { type ExecFileException, execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import type { Environment } from "../manifest/types.ts";
import { Failure, messageOf } from "../system/failure.ts";
import { identify, type ProcessId } from "../system/processes.ts";
import { excerpt, printable } from "../system/text.ts";
import { inCalls, type TmuxCommand, tmuxArguments } from "./arguments.ts";
import { checkTmuxVersion } from "./version.ts";

const DEADLINE_MS = 5000;
const LAST_LINES = 8;
const NO_SERVER = /no server running|error connecting to|server exited unexpectedly|no current target|no sessions/;
const PANE_FIELDS = [
  "session_name",
  "pane_id",
  "window_id",
  "pane_dead_status",
  "pane_dead_signal",
  "window_active_clients",
];

export class TmuxFailure extends Failure {}

/** tmux did not answer in time. That says nothing about the lanes inside it. */
export class TmuxSilent extends TmuxFailure {}

export interface Pane {
  id: string;
  window: string;
  worker: string;
  /** How its process ended, once it has. */
  exit: string | undefined;
  viewed: boolean;
}

export interface Opened {
  pane: string;
  pid: number;
  serverPid: number;
}

interface Opening {
  worker: string;
  argv: string[];
  resolve(opened: Opened): void;
  reject(error: unknown): void;
}

/** How another process reaches the server. `path` is the PATH that tmux is found on. */
export type TmuxAddress = Record<"socket" | "config" | "session" | "path", string>;

interface TmuxPlace extends Omit<TmuxAddress, "path"> {
  env: () => Environment;
}

/** Text for the status line, where `#` would start a style. */
const statusText = (text: string): string => printable(excerpt(text, 40)).replaceAll("#", "##");

/** A project's private tmux server. Panes are addressed by id and known by their `@worker` tag, never by name. */
export class TmuxServer {
  readonly #place: TmuxPlace;
  #openings: Opening[] = [];
  #lastRound: Promise<void> = Promise.resolve();
  /** The last PATH whose tmux was new enough. */
  #checkedPath: string | undefined;

  constructor(place: TmuxPlace) {
    this.#place = place;
  }

  /** Runs `argv`, with no shell, in the worker's pane, replacing whatever is there. Calls made together share one. */
  open(worker: string, argv: [string, string, ...string[]]): Promise<Opened> {
    return new Promise((resolve, reject) => {
      if (this.#openings.push({ worker, argv, resolve, reject }) > 1) return;
      this.#lastRound = this.#lastRound.then(() => new Promise(setImmediate)).then(() => this.#openAll());
    });
  }

  /** The PATH that tmux is found on. */
  get path(): string {
    return this.#place.env().PATH ?? "";
  }

  /** Rejects, with the remedy, unless the tmux on this PATH can host lanes. */
  async checkVersion(path = this.path): Promise<void> {
    if (path !== this.#checkedPath) await checkTmuxVersion(path);
    this.#checkedPath = path;
  }

  async server(): Promise<ProcessId | undefined> {
    return identify(Number(await this.#run([["display", "-p", "#{pid}"]])));
  }

  /** Makes a server that runs already read the configuration as it is now. */
  async reconfigure(): Promise<void> {
    if (existsSync(this.#place.socket))
      await this.#run([["source-file", this.#place.config.replace(/[*?[\\]/g, "\\$&")]]);
  }

  async paneOf(worker: string): Promise<Pane | undefined> {
    return (await this.panes()).find((pane) => pane.worker === worker);
  }

  async panes(): Promise<Pane[]> {
    if (!existsSync(this.#place.socket)) return [];
    const format = [...PANE_FIELDS, "@worker"].map((field) => `#{${field}}`).join("\t");
    const listing = await this.#run([["list-panes", "-a", "-F", format]]).catch((error: Error) => {
      if (NO_SERVER.test(error.message)) return "";
      throw error;
    });
    return listing.split("\n").flatMap((line) => {
      const [session, id = "", window = "", status, signal, clients, worker = ""] = line.split("\t");
      // Each attached person has a session of their own, which repeats the panes.
      if (session !== this.#place.session) return [];
      const exit = signal ? `was killed by signal ${signal}` : status ? `exited with status ${status}` : undefined;
      return { id, window, worker, exit, viewed: Number(clients) > 0 };
    });
  }

  /** Nothing if the worker has no pane. `scrollback` adds so many lines that have left the screen. */
  async capture(worker: string, scrollback = 0): Promise<string | undefined> {
    const pane = await this.paneOf(worker);
    if (!pane) return undefined;
    const screen = await this.#run([["capture-pane", "-p", "-J", "-t", pane.id, "-S", String(-scrollback)]]);
    return screen.replace(/ +$/gm, "").trimEnd();
  }

  /** A pane's last words, which may have scrolled off as it died. */
  async lastLines(worker: string): Promise<string[]> {
    const lines = (await this.capture(worker, 100))?.split("\n") ?? [];
    return lines.filter((line) => /[\p{L}\p{N}]/u.test(line) && !line.startsWith("Pane is dead")).slice(-LAST_LINES);
  }

  async close(worker: string): Promise<void> {
    const pane = await this.paneOf(worker);
    if (pane) await this.#run([["kill-pane", "-t", pane.id]]);
  }

  /** Keeps the window of a lane that has fallen asleep. tmux hardly returns the memory of a history that it still has. */
  async rest(worker: string): Promise<void> {
    const pane = await this.paneOf(worker);
    if (pane) await this.#run([["clear-history", "-t", pane.id]]);
  }

  /** The devices of the attached terminals. A client in control mode has none. */
  async terminals(): Promise<string[]> {
    if ((await this.panes()).length === 0) return [];
    const listing = await this.#run([["list-clients", "-F", "#{?client_control_mode,,#{client_tty}}"]]);
    return listing.split("\n").filter(Boolean);
  }

  /** The workers whose windows some client shows. */
  async viewed(): Promise<string[]> {
    return (await this.panes()).filter(({ viewed, worker }) => viewed && worker).map(({ worker }) => worker);
  }

  /** As one bracketed paste if the program has asked for those. The text must hold no escape, which could end it. */
  paste(worker: string, text: string): Promise<void> {
    return this.#enter(worker, (pane) => `paste-buffer -d -p -r -b ${pane} -t ${pane}`, text);
  }

  pressEnter(worker: string): Promise<void> {
    return this.#enter(worker, (pane) => `send-keys -t ${pane} Enter`);
  }

  /** Copy mode would swallow input, and a paste into a dead pane crashes the server, so the server itself looks first. */
  async #enter(worker: string, command: (pane: string) => string, buffer?: string): Promise<void> {
    const pane = (await this.paneOf(worker))?.id;
    if (!pane) throw new TmuxFailure(`${worker} has no pane`);
    const load = buffer === undefined ? [] : [["load-buffer", "-b", pane, "-"]];
    const refuse = buffer === undefined ? "display -p dead" : `display -p dead ; delete-buffer -b ${pane}`;
    const ifAlive = ["if", "-F", "-t", pane, "#{pane_dead}", refuse, `copy-mode -q -t ${pane} ; ${command(pane)}`];
    if (await this.#run([...load, ifAlive], buffer)) throw new TmuxFailure(`the pane of ${worker} is dead`);
  }

  /** Sets what the status line shows. `-q` skips a pane that has just gone. */
  async label(
    fleet: string,
    tabs: { pane: string; label: string; state: string; needsPerson: boolean }[],
  ): Promise<void> {
    const groups = tabs.map(({ pane, label, state, needsPerson }) => [
      ["set", "-wq", "-t", pane, "--", "@label", statusText(label)],
      ["set", "-wq", "-t", pane, "@state", state],
      ["set", "-wq", "-t", pane, "@needs", needsPerson ? "1" : "0"],
    ]);
    for (const call of inCalls([[["set", "-g", "--", "@fleet", statusText(fleet)]], ...groups])) await this.#run(call);
  }

  async #openAll(): Promise<void> {
    const openings = this.#openings;
    this.#openings = [];
    try {
      const panes = await this.panes();
      if (panes.length === 0) await this.checkVersion();
      const groups = openings.map((opening, index) => {
        const pane = panes.find(({ worker }) => worker === opening.worker);
        return this.#openCommands(opening, pane, panes.length === 0 && index === 0);
      });
      const lines: string[] = [];
      for (const call of inCalls(groups)) lines.push(...(await this.#run(call)).split("\n"));
      for (const [index, opening] of openings.entries()) {
        const [pane, pid, serverPid] = lines[index]?.split(" ") ?? [];
        if (pane && pid) opening.resolve({ pane, pid: Number(pid), serverPid: Number(serverPid) });
        else opening.reject(new TmuxFailure("tmux opened no pane"));
      }
    } catch (error) {
      for (const opening of openings) opening.reject(error);
    }
  }

  /** Prints one line. A new window is tagged in the same call, so no crash of ours can leave one untagged. */
  #openCommands({ worker, argv }: Opening, pane: Pane | undefined, first: boolean): TmuxCommand[] {
    const format = "#{pane_id} #{pane_pid} #{pid}";
    if (pane) {
      return [
        ["respawn-pane", "-k", "-t", pane.id, "--", ...argv],
        ["clear-history", "-t", pane.id],
        ["display", "-p", "-t", pane.id, format],
      ];
    }
    const last = `=${this.#place.session}:{end}`;
    const create = first ? ["new-session", "-s", this.#place.session] : ["new-window", "-a", "-t", last];
    return [
      [...create, "-d", "-n", worker, "-P", "-F", format, "--", ...argv],
      ["set", "-p", "-t", last, "@worker", worker],
    ];
  }

  async #run(commands: TmuxCommand[], input?: string): Promise<string> {
    const { socket, config, env } = this.#place;
    // A new server keeps this environment and folder for life: it gets no secret, and a folder that is never removed.
    const { PATH, HOME, LANG, LC_ALL, SHELL } = env();
    try {
      // Not execa, whose loading would hold up every start. At the deadline this also closes the pipes, which a frozen
      // server keeps open after its client has gone.
      const client = promisify(execFile)("tmux", tmuxArguments(socket, config, commands), {
        cwd: "/",
        env: { PATH, HOME, LANG, LC_ALL, SHELL },
        maxBuffer: Number.POSITIVE_INFINITY,
        timeout: DEADLINE_MS,
        killSignal: "SIGKILL",
      });
      // A client that has ended without reading says why by itself.
      client.child.stdin?.on("error", () => {}).end(input);
      return (await client).stdout.replace(/\n$/, "");
    } catch (error) {
      const { code, killed, stderr = "" } = error as ExecFileException;
      if (code === "ENOENT") throw new Failure("tmux is not installed. Run `orchestrator doctor` for the remedy.");
      if (killed) throw new TmuxSilent(`tmux did not answer within ${DEADLINE_MS / 1000} s`);
      throw new TmuxFailure(`tmux failed: ${stderr.trim() || messageOf(error).trim()}`);
    }
  }
}
