// Puts the parts together, and owns what concerns the fleet as a whole: start, reload, upkeep and shutdown.
import { existsSync, rmSync } from "node:fs";
import type { Server } from "node:net";
import type { Environment, Worker } from "../manifest/types.ts";
import { Topic } from "../store/changes.ts";
import { StorageFailure } from "../store/database.ts";
import { openStore, type Store } from "../store/store.ts";
import { packageVersion } from "../system/build.ts";
import { signal } from "../system/processes.ts";
import { lockPath } from "../system/project.ts";
import { fileProblem } from "../system/storage-error.ts";
import type { TmuxServer } from "../tmux/server.ts";
import type { Chat } from "./api/chat.ts";
import { ClusterPart } from "./cluster/part.ts";
import { Fleet } from "./fleet.ts";
import { NEW_LANE } from "./lanes/machine.ts";
import { LaneProcesses } from "./lanes/processes.ts";
import { Runs } from "./lanes/runs.ts";
import { keepStatusLine } from "./lanes/status-line.ts";
import { Subagents } from "./lanes/subagents.ts";
import { Viewers } from "./lanes/viewers.ts";
import { TICK_MS, Watchdog } from "./lanes/watchdog.ts";
import { ErrorLog } from "./log.ts";
import { MemoryKeeper } from "./memory/keeper.ts";
import { type Part, partsOf } from "./parts.ts";
import { Scheduler } from "./schedules/scheduler.ts";
import { serve } from "./server.ts";
import { bootstrapIfDue } from "./setup/bootstrap.ts";
import { Configuration } from "./setup/configuration.ts";
import type { Loaded } from "./setup/loading.ts";
import { hideLogins } from "./setup/logins.ts";
import { makeRunFolder, type Place, vacate } from "./setup/place.ts";
import { RunFiles } from "./setup/run-files.ts";
import { abandonFleet, endTmux, tmuxAt } from "./teardown.ts";
import { Worktrees } from "./worktrees/worktrees.ts";

export class Supervisor {
  readonly place: Place;
  readonly store: Store;
  readonly log: ErrorLog;
  readonly configuration: Configuration;
  readonly tmux: TmuxServer;
  readonly processes = new LaneProcesses(this);
  readonly runs = new Runs(this);
  readonly runFiles = new RunFiles(this);
  readonly fleet: Fleet;
  readonly viewers: Viewers;
  readonly subagents: Subagents;
  readonly worktrees: Worktrees;
  readonly memory: MemoryKeeper;
  readonly scheduler: Scheduler;
  readonly cluster = new ClusterPart(this);
  readonly parts: Part[];
  readonly chats = new Set<Chat>();
  #server: Server | undefined;
  #closed: Promise<void> | undefined;

  constructor(place: Place, loaded: Loaded) {
    this.place = place;
    this.log = new ErrorLog(place.log);
    this.store = openStore(place.database);
    this.#disownOthers();
    this.configuration = new Configuration(loaded, place, this.store);
    this.tmux = tmuxAt(place, () => ({ ...this.configuration.env, PATH: this.configuration.trustedPath() }));
    this.fleet = new Fleet(this.store, this.processes, loaded.manifest);
    this.viewers = new Viewers(this.fleet, this.tmux);
    this.subagents = new Subagents(this);
    this.worktrees = new Worktrees(this);
    this.memory = new MemoryKeeper(this);
    this.scheduler = new Scheduler(this);
    this.parts = partsOf(this);
  }

  /** Starting, recovering and upgrading are all this: compare what should run with what does. */
  start({ closing }: { closing: boolean }): void {
    const { fleet, store, processes } = this;
    rmSync(this.place.socket, { force: true });
    this.restoreSockets();
    store.events.add({ type: "supervisor", detail: `started: version ${packageVersion()}, pid ${process.pid}` });
    const inherited = fleet.ids().filter((id) => fleet.lane(id).process);
    for (const id of inherited) processes.adopt(id);
    if (closing || store.facts.get("closing")) void this.close().then(() => this.exit());
    else this.reload();
    void this.viewers.adopt();

    const watchdog = new Watchdog(fleet, this.tmux);
    setInterval(() => {
      // The project, or all of its state, was deleted. Nothing that is accepted from now on could be kept.
      if (!existsSync(lockPath(this.place.root)) || !existsSync(this.place.database)) {
        void this.close().then(() => this.exit());
      }
      if (fleet.closing) return;
      this.#despiteStorage(() => this.restoreSockets());
      this.#despiteStorage(() => {
        fleet.repair();
        this.#noteRecovery();
        watchdog.tick();
        fleet.sleep.tick();
        if (!this.runs.lent) this.scheduler.tick();
      });
    }, TICK_MS);
    void keepStatusLine(fleet, this.tmux);
    // After the first launches, which a person is waiting for.
    setTimeout(() => this.configuration.watch(() => this.#despiteStorage(() => this.reload())), 100);
  }

  /** Reads the manifest again, under a new environment if one is given, and acts on the difference. */
  reload(env?: Environment): void {
    if (this.fleet.closing) return;
    const { configuration, store } = this;
    configuration.reload(env);
    hideLogins(this);
    const { lent } = this.runs;
    if (!lent) bootstrapIfDue(this);
    this.configure();
    for (const part of [...this.chats, ...(lent ? [] : this.parts)]) part.reload();
    this.#saveOnceStored();
    store.changes.announce(Topic.lanes);
  }

  /** Makes the lanes match the manifest in force and the living subagents. */
  configure(): void {
    const { configuration, fleet, store, subagents } = this;
    const digest = (worker: Worker) => configuration.digest(worker);
    store.db.attempt(() => fleet.configure(subagents.addTo(configuration.manifest), digest));
  }

  /** Records the person's answer for those of these workers' folders that it concerns. */
  decideTrust(workers: Worker[], trust: boolean): void {
    const { facts } = this.store;
    const asked = workers.filter((worker) => {
      const withheld = this.configuration.withheld(worker);
      return trust ? withheld : withheld === "undecided";
    });
    facts.set("trust", { ...facts.get("trust"), ...Object.fromEntries(asked.map(({ cwd }) => [cwd, trust])) });
    this.reload();
  }

  /** Temporary folders get cleaned, and a server whose socket is deleted can't be reached. */
  restoreSockets(): void {
    const { place } = this;
    if (!existsSync(place.socket)) {
      makeRunFolder(place);
      this.configuration.save();
      this.#server?.close();
      // The next tick finds no socket, and tries again.
      this.#server = serve(this).on("error", (error) => void this.log.write(error));
      this.viewers.watch(place);
    }
    this.runFiles.restore();
    const tmuxServer = existsSync(place.tmuxSocket) ? undefined : this.store.facts.get("tmuxServer");
    // This asks tmux to make its socket again.
    if (tmuxServer) signal(tmuxServer, "SIGUSR1");
  }

  /** Stops these lanes, and resolves when nothing of them runs. */
  async stop(ids: string[], wanted: "down" | "onDemand"): Promise<void> {
    const { fleet, store } = this;
    for (const id of ids) fleet.apply(id, { type: "wanted", wanted });
    store.db.attempt(() => {
      for (const id of ids) store.lanes.set(id, "flags", null);
    });
    this.reload();
    const stopped = () => ids.every((id) => fleet.lane(id).process?.phase !== "ending") || undefined;
    await store.changes.until([Topic.lanes], stopped);
    await this.processes.settled(ids);
  }

  /** Takes the fleet down. The intent is stored first, so a supervisor that follows a crash finishes the job. */
  close(): Promise<void> {
    this.#closed ??= this.#closeInOrder().catch((error) => {
      if (!(this.store.db.explain(error) instanceof StorageFailure)) throw error;
      return abandonFleet(this.place, this.tmux);
    });
    return this.#closed;
  }

  /** Ends the process, and with it the keeper, once the answers that are ready have been written. */
  exit(): void {
    setTimeout(() => {
      this.store.db.close();
      process.exit(0);
    }, 5);
  }

  async #closeInOrder(): Promise<void> {
    const { fleet, store } = this;
    fleet.closing = true;
    store.facts.set("closing", true);
    store.db.flush();
    const chatsLeft = Promise.all([...this.chats].map((chat) => chat.quit()));
    await this.stop(fleet.ids(), "onDemand");
    await Promise.all([this.#endTmux(), chatsLeft, ...this.parts.map((part) => part.close?.())]);
    store.events.add({ type: "supervisor", detail: "the fleet is down" });
    store.facts.set("closing", undefined);
    store.db.flush();
    vacate(this.place);
  }

  /** Only then: a supervisor that follows a crash finds new workers by comparing the saved manifest with this copy. */
  #saveOnceStored(): void {
    const save = () => this.fleet.closing || this.configuration.save();
    this.store.db.afterBatch((failure) => failure || queueMicrotask(save));
  }

  /** After a failed write, this one finds out whether writes work again, and if so it says that they do. */
  #noteRecovery(): void {
    const { db, events } = this.store;
    const trouble = db.unhandledTrouble;
    if (!trouble) return;
    db.unhandledTrouble = undefined;
    events.add({ type: "storage", detail: `writes work again, after: ${trouble}` });
    if (!db.unhandledTrouble) this.#saveOnceStored();
  }

  /** For upkeep that is done again anyway, so that a disk's refusal costs this one round of it. */
  #despiteStorage(upkeep: () => void): void {
    try {
      upkeep();
    } catch (thrown) {
      const error = this.store.db.explain(thrown);
      if (!(error instanceof StorageFailure || fileProblem(error))) throw error;
      void this.log.write(error);
    }
  }

  async #endTmux(): Promise<void> {
    const { facts } = this.store;
    // A crash may have come between a server's start and its being recorded.
    const server = (await this.tmux.server().catch(() => undefined)) ?? facts.get("tmuxServer");
    if (!server) return;
    await endTmux(server);
    facts.set("tmuxServer", undefined);
  }

  /** A copy of a running project holds the original's pids, which are not ours to signal. */
  #disownOthers(): void {
    const { db, facts, lanes } = this.store;
    if (facts.get("root") === this.place.root) return;
    db.write(() => {
      for (const { id } of lanes.all()) lanes.set(id, "life", JSON.stringify(NEW_LANE));
      facts.set("tmuxServer", undefined);
      facts.set("closing", undefined);
      facts.set("root", this.place.root);
    });
    // Were this lost, the next supervisor would disown the lanes of this one.
    db.flush();
    if (db.trouble) throw new StorageFailure(db.trouble);
  }
}
