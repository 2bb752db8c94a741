// Carries out the state machine's effects on tmux and the OS, and feeds back what came of them.
import { rmSync } from "node:fs";
import { totalmem } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { newTranscript } from "../../engines/engine.ts";
import { engineOf } from "../../engines/index.ts";
import type { Worker } from "../../manifest/types.ts";
import { Failure, messageOf } from "../../system/failure.ts";
import { endFamily } from "../../system/process-tree.ts";
import { identify, isRunning, signal } from "../../system/processes.ts";
import { explainError, isOutOfSpace } from "../../system/storage-error.ts";
import { type Pane, TmuxFailure, TmuxSilent } from "../../tmux/server.ts";
import type { FleetHost } from "../fleet.ts";
import { makeHome } from "../setup/bootstrap.ts";
import type { Supervisor } from "../supervisor.ts";
import { inheritedByLanes, laneMarker, launchScriptPath, writeLaunchScript } from "./launch-script.ts";
import type { Fault, LaneEffect } from "./machine.ts";
import { StartSlots } from "./start-slots.ts";

/** An idle agent takes a third of this, and leaves the rest to its commands and the person. */
const BYTES_AN_AGENT = 300e6;
/** On any machine, so many lanes may be awake, and start together in one call of tmux. */
const SMALL_FLEET = 8;

function launchFault(error: unknown): Fault {
  const cause = explainError(error);
  if (isOutOfSpace(error) || error instanceof TmuxSilent) return { cause, kind: "blameless" };
  return error instanceof TmuxFailure ? { cause } : { cause, kind: "hopeless" };
}

export class LaneProcesses implements FleetHost {
  readonly now = Date.now;
  readonly newTranscript = newTranscript;
  readonly usualCap = Math.max(
    SMALL_FLEET,
    Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / BYTES_AN_AGENT),
  );
  readonly #supervisor: Supervisor;
  readonly #slots = new StartSlots(SMALL_FLEET);
  /** Each lane's effects happen one after the other. */
  readonly #queues = new Map<string, Promise<void>>();
  readonly #timers = new Map<string, NodeJS.Timeout>();

  constructor(supervisor: Supervisor) {
    this.#supervisor = supervisor;
  }

  perform(id: string, effect: LaneEffect): void {
    const done = (this.#queues.get(id) ?? Promise.resolve()).then(() => {
      if (effect.type === "launch") return this.#launch(id, effect.launch);
      if (effect.type === "end") return this.#end(id, effect.launch);
      return this.#leavePane(id, effect.type === "restPane");
    });
    this.#queues.set(id, done);
    // Subagents come and go, each under a new id.
    void done.then(() => this.#queues.get(id) === done && this.#queues.delete(id));
  }

  canSleep(worker: Worker): boolean {
    return !engineOf(worker).staysAwake;
  }

  doze(id: string): void {
    const { fleet, store, tmux, viewers } = this.#supervisor;
    const ask = async () => {
      await viewers.look();
      // Before the agent clears it on its way out.
      const screen = await tmux.capture(id);
      if ((await fleet.links.get(id)?.ask("maySleep", {})) !== true) return false;
      store.db.attempt(() => store.lanes.setScreen(id, screen));
      return true;
    };
    void ask()
      .catch(() => false)
      .then((maySleep) => fleet.sleep.dozed(id, maySleep));
  }

  lookAt(id: string, time: number): void {
    clearTimeout(this.#timers.get(id));
    const look = () => {
      this.#timers.delete(id);
      this.#supervisor.fleet.refresh(id);
    };
    this.#timers.set(id, setTimeout(look, time - Date.now()));
  }

  /** Resolves when these lanes' effects so far are done. */
  async settled(ids: string[]): Promise<void> {
    await Promise.all(ids.map((id) => this.#queues.get(id)));
  }

  /** The lane has finished starting, one way or another. */
  started(id: string, launch: number): void {
    this.#slots.release(id);
    rmSync(launchScriptPath(this.#supervisor.place, id, launch), { force: true });
  }

  /** Takes over a process that an earlier supervisor left. */
  adopt(id: string): void {
    const { fleet } = this.#supervisor;
    const { process } = fleet.lane(id);
    if (!process) return;
    const { launch } = process;
    if (process.phase === "ending") this.perform(id, { type: "end", launch });
    // With no pid on record it was never let near the transcript, and will be turned away if it dials.
    else if (process.id) void this.watch(id, launch);
    else this.#fault(id, launch, { cause: "its start was cut short", kind: "blameless" });
  }

  /** Looks for the death of a process for as long as it has no connection, whose end would tell. */
  async watch(id: string, launch: number): Promise<void> {
    const { fleet } = this.#supervisor;
    for (let wait = 2; !fleet.links.has(id); wait = Math.min(wait * 2, 100)) {
      const { process } = fleet.lane(id);
      if (process?.launch !== launch || process.phase === "ending") return;
      if (!process.id || !isRunning(process.id)) return this.#fault(id, launch, {});
      await pause(wait);
    }
  }

  async #launch(id: string, launch: number): Promise<void> {
    const { fleet, tmux, store } = this.#supervisor;
    try {
      // Its setup may take long, so it holds no start slot.
      if (fleet.worker(id)?.worktree) await this.#supervisor.worktrees.prepare(id);
    } catch (error) {
      return this.#fault(id, launch, launchFault(error));
    }
    await this.#slots.take(id);
    const worker = fleet.worker(id);
    if (!worker || fleet.lane(id).process?.phase !== "starting") return;
    try {
      const opened = await tmux.open(id, ["/bin/sh", this.#prepare(worker, launch)]);
      const server = identify(opened.serverPid);
      if (!isDeepStrictEqual(server, store.facts.get("tmuxServer"))) {
        store.facts.set("tmuxServer", server);
        // A new server gives the old ids to other panes.
        for (const other of fleet.ids()) if (fleet.lane(other).pane) fleet.apply(other, { type: "paneLost" });
      }
      fleet.apply(id, { type: "spawned", launch, id: identify(opened.pid) ?? null, pane: opened.pane });
      void this.watch(id, launch);
    } catch (error) {
      this.#fault(id, launch, launchFault(error));
    }
  }

  #prepare(worker: Worker, launch: number): string {
    const { place, configuration } = this.#supervisor;
    const problem = configuration.problemOf(worker);
    if (problem) throw new Failure(problem);
    makeHome(place.root, configuration.manifest, worker);
    // A tmux server whose socket is gone would be hidden by a second one.
    this.#supervisor.restoreSockets();
    const { argv, env } = configuration.commandOf(worker, launch);
    return writeLaunchScript(place, {
      worker: worker.id,
      launch,
      cwd: worker.cwd,
      argv,
      inherited: inheritedByLanes(configuration),
      added: env,
    });
  }

  async #end(id: string, launch: number): Promise<void> {
    const { fleet, place } = this.#supervisor;
    const { process } = fleet.lane(id);
    this.started(id, launch);
    await endFamily(process?.id ?? null, laneMarker(place.root, id));
    const died = process?.fault && process.fault.cause === undefined;
    fleet.apply(id, { type: "exited", launch, how: died ? await this.#howItDied(id) : "was stopped" });
  }

  async #howItDied(id: string): Promise<string> {
    const { tmux, store } = this.#supervisor;
    try {
      let pane: Pane | undefined;
      for (let tries = 0; tries === 0 || (pane && pane.exit === undefined && tries < 5); tries++) {
        // tmux built with utempter can miss the SIGCHLD, and then never learns how the process ended.
        const server = store.facts.get("tmuxServer");
        if (server) signal(server, "SIGCHLD");
        pane = await tmux.paneOf(id);
      }
      if (!pane) return "its window or the tmux server was closed";
      return [pane.exit ?? "exited", ...(await tmux.lastLines(id))].join("\n");
    } catch (error) {
      return `exited, and ${messageOf(error)}`;
    }
  }

  async #leavePane(id: string, asleep: boolean): Promise<void> {
    const { tmux, fleet, log } = this.#supervisor;
    // `down` ends the whole server. A pane that is left behind is only a dead screen, and the next launch reuses it.
    if (!fleet.closing) await (asleep ? tmux.rest(id) : tmux.close(id)).catch((error) => log.write(error));
  }

  #fault(id: string, launch: number, fault: Fault): void {
    this.#supervisor.fleet.apply(id, { type: "fault", launch, fault });
  }
}
