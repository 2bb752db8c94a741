// Subagents are ordinary lanes that the manifest does not list. Each lives for as long as its one task is open.
import { isSettingVariable, pickVariables } from "../../manifest/setting-variables.ts";
import type { Manifest, Worker } from "../../manifest/types.ts";
import { maySpawn, subagentOf } from "../../policy/subagent.ts";
import { Topic } from "../../store/changes.ts";
import { newId } from "../../store/ids.ts";
import { isOpen, type MessageRow } from "../../store/messages.ts";
import type { SubagentRow } from "../../store/subagent-records.ts";
import { badInput, Failure } from "../../system/failure.ts";
import type { Caller } from "../api/agent.ts";
import { deliveryId } from "../mail/mail.ts";
import type { Supervisor } from "../supervisor.ts";
import { MAIN, PERSON } from "../wording.ts";
import { pruneEndedFolders } from "./ended-folders.ts";
import { shouldRun } from "./machine.ts";

/** Each is a process of its own. */
const MOST_AT_ONCE = 16;

const idPrefix = (root: string): string => `${root.slice(0, 40)}.`;

/** Whether the id has the form of those that descend from `root`. A worker's id may have it too. */
export const isSubagentId = (id: string, root: string): boolean => id.replace(/[0-9a-z]{7}$/, "") === idPrefix(root);

export class Subagents {
  readonly #supervisor: Supervisor;
  /** `chat` has no entry in the manifest with its flags, so its settings are kept from its calls. */
  readonly #chatParents = new Map<string, Pick<Caller, "worker" | "left">>();
  #watching = false;
  #pruning = Promise.resolve();
  #pruneWaits = false;

  constructor(supervisor: Supervisor) {
    this.#supervisor = supervisor;
  }

  /** Inside a write. Gives the id of the task's message. */
  spawn({ id: parent, worker, turn, chain, left }: Caller, task: string, profile: string | undefined): string {
    const { store, fleet } = this.#supervisor;
    if (!maySpawn(worker)) throw badInput("No deeper subagent is allowed. The person can raise maxSubagentDepth.");
    const root = worker.lineage?.root ?? parent;
    const running = fleet.manifest.workers.filter(({ lineage }) => lineage?.root === root && lineage.depth > 0).length;
    if (running >= MOST_AT_ONCE)
      throw badInput(`${MOST_AT_ONCE} subagents are running already. Let some finish first.`);
    const id = idPrefix(root) + newId().slice(-7);
    const row = { id, parent, turn, profile: profile ?? null };
    // An unknown profile is refused before anything is stored.
    this.#settingsOf(row, worker);
    const { id: message, state } = fleet.mail.post({ kind: "task", sender: parent, recipient: id, text: task, chain });
    // Its parent would wait in the middle of a turn, perhaps where nobody can release it.
    if (state === "held") throw badInput("This work has used up maxChainMessages. Do the task yourself.");
    store.subagents.put({ ...row, message });
    if (parent === MAIN) this.#chatParents.set(id, { worker, left });
    this.#supervisor.configure();
    return message;
  }

  /** Inside a write. A lane of `run`: it stands in for `chat`, at its depth and on its budget, until `left` aborts. */
  spawnForPerson(worker: Worker, text: string, left: AbortSignal): MessageRow {
    const { store, fleet } = this.#supervisor;
    const id = `run.${newId().slice(-7)}`;
    const task = fleet.mail.post({ kind: "task", sender: PERSON, recipient: id, text });
    store.subagents.put({ id, parent: MAIN, turn: task.id, profile: null, message: task.id });
    this.#chatParents.set(id, { worker: { ...worker, lineage: { parent: MAIN, root: MAIN, depth: -1 } }, left });
    this.#supervisor.configure();
    return task;
  }

  /** Resolves to the task's result for its parent's model, or rejects with why there is none. */
  async result(parent: string, id: string): Promise<string> {
    const { messages, changes } = this.#supervisor.store;
    const { chain } = this.#taskOf(parent, id);
    const ended = () => [messages.get(id) ?? this.#taskOf(parent, id)].find((task) => !isOpen(task));
    const { state, reply, cutOffBy, error } = await changes.until([Topic.chain(chain)], ended);
    if (state !== "done") throw badInput(`The subagent ${state === "failed" ? "failed" : "was cancelled"}: ${error}`);
    return cutOffBy
      ? `${reply}\n\n[The subagent was cut off by ${cutOffBy}.]`
      : reply || "(The subagent said nothing.)";
  }

  abandon(parent: string, id: string): void {
    this.#supervisor.fleet.mail.cancel(this.#taskOf(parent, id), "Its parent's turn was interrupted.");
  }

  /** The manifest with the living subagents among its workers. */
  addTo(manifest: Manifest): Manifest {
    const workers = [...manifest.workers];
    for (const row of this.#supervisor.store.subagents.all()) {
      const parent =
        row.parent === MAIN ? this.#chatParents.get(row.id)?.worker : workers.find(({ id }) => id === row.parent);
      try {
        if (parent && this.#openTask(row)) workers.push(this.#settingsOf(row, parent));
      } catch (error) {
        // Its profile has left the manifest. With no settings it is ended like any other that has lost its parent.
        if (!(error instanceof Failure)) throw error;
      }
      void this.#watch();
    }
    return { ...manifest, workers };
  }

  async #watch(): Promise<void> {
    if (this.#watching) return;
    this.#watching = true;
    const { store } = this.#supervisor;
    // The caller is still in the middle of a change.
    await new Promise(setImmediate);
    const allGone = () => {
      store.db.attempt(() => this.#tidy());
      return store.subagents.all().length === 0 || undefined;
    };
    await store.changes.until([Topic.events], allGone);
    this.#watching = false;
  }

  /** Ends the tasks that nobody waits for or that can't be done, and removes the lanes of those that have ended. */
  #tidy(): void {
    const { store, fleet } = this.#supervisor;
    for (const row of store.subagents.all()) {
      const task = this.#openTask(row);
      const lane = fleet.lane(row.id);
      const hopeless = task && this.#obstacleToUnattended(row.id);
      if (task && hopeless) fleet.mail.fail(task, hopeless);
      else if (task && lane.failed) fleet.mail.fail(task, `It could not run: ${lane.lastExit}`);
      else if (task && lane.wanted === "down") fleet.mail.cancel(task, "The person stopped it.");
      else if (task && row.parent === MAIN && !this.#chatParents.has(row.id))
        fleet.mail.cancel(task, "The supervisor was restarted. Its work may be done in part.");
      else if (task && !(fleet.worker(row.id) && this.#isAwaited(row)))
        fleet.mail.cancel(task, "Nothing waits for it any more.");
      if (this.#openTask(row)) continue;
      if (fleet.worker(row.id)) this.#supervisor.configure();
      // The row stays until the process is gone, so that no crash can leave the lane behind.
      if (fleet.lane(row.id).process) continue;
      store.subagents.remove(row.id);
      fleet.forget(row.id);
      this.#chatParents.delete(row.id);
      this.#prune();
    }
  }

  /** One pass at a time, and one more for all that end meanwhile. */
  #prune(): void {
    if (this.#pruneWaits) return;
    this.#pruneWaits = true;
    this.#pruning = this.#pruning.then(() => {
      this.#pruneWaits = false;
      return pruneEndedFolders(this.#supervisor).catch((error) => this.#supervisor.log.write(error));
    });
  }

  /** Under `run` and `chat -m`, which wait out no outage, nothing waits for a new day or a dialog either. */
  #obstacleToUnattended(id: string): string | undefined {
    const { fleet } = this.#supervisor;
    const [worker, activity] = [fleet.worker(id), fleet.links.get(id)?.activity];
    if (worker?.lineage?.root !== MAIN || worker.outageTimeout > 0) return undefined;
    return activity?.dialog
      ? `Nobody is there to answer the dialog "${activity.dialog}".`
      : (activity?.overBudget ?? activity?.cannotStore ?? undefined);
  }

  #openTask({ message }: SubagentRow): MessageRow | undefined {
    const task = this.#supervisor.store.messages.get(message);
    return task && isOpen(task) ? task : undefined;
  }

  /** A parent that has crashed still waits: its turn resumes, and asks for the same task again. */
  #isAwaited({ id, parent, turn }: SubagentRow): boolean {
    const { fleet, store } = this.#supervisor;
    if (parent === MAIN) return this.#chatParents.get(id)?.left?.aborted === false;
    const lane = fleet.lane(parent);
    if (!shouldRun(lane) || lane.failed) return false;
    const typed = !turn.includes("#");
    return typed || store.messages.running(parent).some((message) => deliveryId(message) === turn);
  }

  #settingsOf({ id, profile }: Pick<SubagentRow, "id" | "profile">, parent: Worker): Worker {
    if (profile === null) return subagentOf(parent, id);
    const inWorkspace = { flag: "--set", key: "workspace", text: parent.cwd };
    const flags = { profile, values: [inWorkspace], env: parent.shellEnv };
    const { configuration } = this.#supervisor;
    // The agents of `chat` and `run` take no setting from the fleet's environment.
    const isOfCommand = (parent.lineage?.root ?? parent.id) === MAIN;
    const env = pickVariables(configuration.env, (name) => !(isOfCommand && isSettingVariable(name)));
    return subagentOf(parent, id, configuration.withFlags({ [MAIN]: flags }, env).main);
  }

  #taskOf(parent: string, id: string): MessageRow {
    const task = this.#supervisor.store.messages.get(id);
    if (task?.kind !== "task" || task.sender !== parent) throw badInput("The subagent's task is gone.");
    return task;
  }
}
