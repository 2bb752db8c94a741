// The manifest and environment in force, and their survival across a restart of the supervisor.

import { createHash } from "node:crypto";
import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type LaneContext, SOCKET_VARIABLE, TOKEN_VARIABLE } from "../../engines/engine.ts";
import { engineOf } from "../../engines/index.ts";
import { HOST_VARIABLE } from "../../manifest/cluster.ts";
import { editManifest, readSources } from "../../manifest/index.ts";
import { localAgents } from "../../manifest/roster.ts";
import { isSettingVariable, pickVariables } from "../../manifest/setting-variables.ts";
import type { Environment, LaneFlags, Manifest, Worker } from "../../manifest/types.ts";
import { pathBeyond } from "../../sandbox/fleet-path.ts";
import type { Store } from "../../store/store.ts";
import { badInput, Failure, messageOf } from "../../system/failure.ts";
import { manifestPath, secretsPath } from "../../system/project.ts";
import { inheritedByLanes } from "../lanes/launch-script.ts";
import type { Lane } from "../lanes/machine.ts";
import { digestMark } from "../lanes/unconfined.ts";
import { laneToken } from "../tokens.ts";
import { FlagStore } from "./flag-store.ts";
import { type Loaded, load } from "./loading.ts";
import type { Place } from "./place.ts";
import { type Inputs, saveInputs } from "./saved-inputs.ts";

/** Lets an editor finish a save that takes several steps. */
const SETTLE_MS = 120;

export class Configuration {
  /** Why the saved manifest is not the one in force. */
  error: string | null = null;
  #loaded: Loaded;
  /** A digest reads the files that grant trust, so these hold until the next reload. */
  #digests = new WeakMap<Worker, string>();
  /** What each digest came from, for as long as a lane runs under it. */
  readonly #origins = new Map<string, Inputs>();
  readonly #flags: FlagStore;
  readonly #place: Place;
  readonly #store: Store;

  constructor(loaded: Loaded, place: Place, store: Store) {
    this.#loaded = loaded;
    this.#flags = new FlagStore(store.lanes, loaded.flags);
    this.#place = place;
    this.#store = store;
  }

  get manifest(): Manifest {
    return this.#loaded.manifest;
  }

  get env(): Environment {
    return this.#loaded.env;
  }

  get inputs(): Inputs {
    return this.#loaded;
  }

  /** What a process with this digest was started with. Nothing is known of what an earlier supervisor had. */
  inputsOf(digest: string): Inputs | undefined {
    return this.#origins.get(digest);
  }

  /** Reads the files again. If they are broken, nothing changes but `error`. */
  reload(env = this.env): void {
    const [before, errorBefore] = [this.#loaded.sources, this.error];
    const { root } = this.#place;
    this.#digests = new WeakMap();
    const lanes = this.#store.lanes.all().map(({ life }): Lane | null => JSON.parse(life ?? "null"));
    const running = new Set(lanes.map((lane) => lane?.process?.config));
    for (const digest of this.#origins.keys()) if (!running.has(digest)) this.#origins.delete(digest);
    try {
      this.#loaded = load(root, env, readSources(root), this.flags());
      this.error = null;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.error = messageOf(error);
      this.#loaded = load(root, this.env, before, this.flags());
    }
    const { sources } = this.#loaded;
    if (this.error !== errorBefore || sources.manifest !== before.manifest || sources.secrets !== before.secrets) {
      this.#store.events.add({ type: "manifest", detail: this.error ? `not applied: ${this.error}` : "applied" });
    }
  }

  /** Whether the files hold something other than what is in force. */
  isOutdated(): boolean {
    try {
      return !isDeepStrictEqual(readSources(this.#place.root), this.#loaded.sources);
    } catch {
      return true;
    }
  }

  #isKey(name: string): boolean {
    const { manifest } = this.#loaded.sources;
    return name.endsWith("_API_KEY") || name === HOST_VARIABLE || manifest.includes(`\${${name}}`);
  }

  /** The keys in `earlier` that a new shell lacks. Without them, lanes would fail. */
  keysLacking(shell: Environment, earlier: Environment = {}): Environment {
    return pickVariables(earlier, (name) => shell[name] === undefined && this.#isKey(name));
  }

  /** The names of the settings' variables and the keys that an `up` from this shell would change. */
  differingIn(shell: Environment): string[] {
    const matters = (name: string) => isSettingVariable(name) || (shell[name] && this.#isKey(name));
    const names = Object.keys({ ...this.env, ...shell });
    return names.filter((name) => matters(name) && (shell[name] ?? "") !== (this.env[name] ?? "")).sort();
  }

  /** What each lane was given by the command that started it. */
  flags(): Record<string, LaneFlags> {
    return this.#flags.all();
  }

  /** It takes effect at the next reload. */
  setFlags(id: string, flags: LaneFlags): void {
    this.#flags.set(id, flags);
  }

  /** The manifest in force as it would be under these flags, and perhaps another environment or root. Bad flags throw. */
  withFlags(flags: Record<string, LaneFlags>, env = this.env, root = this.#place.root): Manifest {
    const { manifest } = load(root, env, this.#loaded.sources, flags);
    const errors = new Set(Object.values(manifest.flagErrors));
    if (errors.size > 0) throw badInput([...errors].join("\n"));
    return manifest;
  }

  /** Changes the saved manifest. It takes effect at the next reload. */
  async edit(change: Parameters<typeof editManifest>[3]): Promise<void> {
    await editManifest(this.#place.root, this.env, async () => [], change);
  }

  /** A full disk costs only the copy. */
  save(): void {
    const variables = pickVariables(this.env, (name) => isSettingVariable(name) || name === HOST_VARIABLE);
    try {
      saveInputs(this.#place, this.#loaded, variables);
    } catch (error) {
      this.#store.events.add({ type: "manifest", detail: `no copy was kept: ${messageOf(error)}` });
    }
  }

  /** Calls `saved` after each save of the manifest or claw.env, and once as soon as the watch is in place. */
  async watch(saved: () => void): Promise<void> {
    const { watch } = await import("chokidar");
    const timer = setTimeout(saved, SETTLE_MS);
    const soon = () => timer.refresh();
    const { root } = this.#place;
    const files = [manifestPath(root), secretsPath(root)];
    const folder = dirname(manifestPath(root));
    // The folder is what is watched: a file that is replaced by renaming, or does not exist yet, has no watch of its own.
    watch(folder, { depth: 0, ignoreInitial: true, ignored: (path) => path !== folder && !files.includes(path) })
      .on("ready", soon)
      .on("all", soon)
      .on("error", (error) => {
        this.#store.events.add({
          type: "manifest",
          detail: `not watched, so run \`up\` after edits: ${messageOf(error)}`,
        });
      });
  }

  /** Where we look for the programs that we run outside any sandbox. */
  trustedPath(env = this.env): string {
    return pathBeyond(localAgents(this.manifest), env);
  }

  envOf({ shellEnv }: Worker): Environment {
    return shellEnv ? { ...this.env, ...shellEnv } : this.env;
  }

  contextOf(worker: Worker, env = this.envOf(worker)): LaneContext {
    const trust = this.#store.facts.get("trust")?.[worker.cwd];
    const { root, sockets, tmuxSocket: socket, tmuxConfig: config, tmuxSession: session } = this.#place;
    const trustedPath = () => pathBeyond([...localAgents(this.manifest), worker], env);
    const tmux = () => ({ socket, config, session, path: this.trustedPath() });
    return { worker, root, sockets, folder: this.#place.laneFolder(worker.id), env, trust, tmux, trustedPath };
  }

  /** The worker's program, and what is added to its environment. */
  commandOf(worker: Worker, launch: number, inherited?: Environment) {
    const { socket, token } = this.#place;
    const { argv, env } = engineOf(worker).command(this.contextOf(worker, inherited));
    const identity = { [SOCKET_VARIABLE]: socket, [TOKEN_VARIABLE]: laneToken(token, worker.id, launch) };
    const shell = inheritedByLanes({ env: worker.shellEnv ?? {}, manifest: this.manifest });
    return { argv, env: { ...shell, ...env, ...worker.env, ...identity } };
  }

  /** What the worker's process is told as it starts. */
  settingsOf(worker: Worker, env?: Environment): object {
    return engineOf(worker).settings(this.contextOf(worker, env));
  }

  withheld(worker: Worker, env?: Environment) {
    return engineOf(worker).withheld?.(this.contextOf(worker, env));
  }

  /** Why the worker can't start. */
  problemOf(worker: Worker, env?: Environment): string | undefined {
    return worker.problem ?? engineOf(worker).unfit?.(this.contextOf(worker, env));
  }

  /** Differs exactly when a running lane would have to restart to take a change. */
  digest(worker: Worker): string {
    const known = this.#digests.get(worker);
    if (known) return known;
    const launchedWith = [this.settingsOf(worker), worker.engine, Object.entries(worker.env).sort(), worker.problem];
    // The check is read for each landing.
    if (worker.worktree) launchedWith.push({ ...worker.worktree, check: undefined });
    const digest = createHash("sha256").update(JSON.stringify(launchedWith)).digest("base64url") + digestMark(worker);
    this.#digests.set(worker, digest);
    if (!worker.lineage) this.#origins.set(digest, this.#loaded);
    return digest;
  }

  /** A notice, if the manifest asks for what can't change while the fleet is up. */
  pendingMove(): string | undefined {
    const { placement } = this.manifest;
    const { stateFolder, runFolder, tmuxSession } = this.#place;
    const stays =
      placement.stateFolder === basename(stateFolder) &&
      placement.socketFolder === basename(runFolder) &&
      placement.tmuxSession === tmuxSession;
    return stays ? undefined : "controlPlaneDir, controlSocketDir and tmuxSession change after `orchestrator down`.";
  }

  /** What a person who starts these workers should know. */
  notices(workers: Worker[]): string[] {
    const untrusted = workers
      .filter((worker) => this.withheld(worker))
      .map(
        ({ id, cwd }) =>
          `${id} runs without the Pi settings and extensions in ${cwd}, which is not trusted. ` +
          `To load them: orchestrator up ${id} --trust`,
      );
    const ofEngines = workers.flatMap((worker) => engineOf(worker).notices?.(this.contextOf(worker)) ?? []);
    return [...this.manifest.notices, this.pendingMove() ?? [], ...untrusted, ...new Set(ofEngines)].flat();
  }
}
