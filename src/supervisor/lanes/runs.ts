// `orchestrator run`: lanes that live for one message, and a supervisor that lives no longer than they do.
import { Topic } from "../../store/changes.ts";
import type { Supervisor } from "../supervisor.ts";

/** How long a lent supervisor waits for its first caller, who may have been killed. */
const UNCLAIMED_MS = 15_000;

/** One caller's lanes. They are cancelled when `over` aborts. */
export interface Run {
  over: AbortController;
  lanes: string[];
}

export class Runs {
  readonly #supervisor: Supervisor;
  readonly #open = new Set<Run>();
  #holds = 0;

  constructor(supervisor: Supervisor) {
    this.#supervisor = supervisor;
  }

  /** Called as the supervisor starts. One that takes over from another is `lent` if that one was. */
  open(lent = this.lent): void {
    if (lent !== this.lent) this.#supervisor.store.facts.set("lent", lent);
    this.#closeLater();
  }

  /** The supervisor was started for a run while the fleet was down. It does no timed or background work. */
  get lent(): boolean {
    return this.#supervisor.store.facts.get("lent") === true;
  }

  /** The person wants the fleet up. */
  keep(): void {
    if (!this.lent) return;
    this.#supervisor.store.facts.set("lent", undefined);
    this.#supervisor.reload();
  }

  get isBusy(): boolean {
    return this.#open.size > 0;
  }

  /** A lent supervisor does not end in the middle of `work`, however long that takes. */
  async holdOpen<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#holds++;
    try {
      return await work();
    } finally {
      this.#holds--;
      this.#closeLater();
    }
  }

  begin(): Run {
    const run = { over: new AbortController(), lanes: [] };
    this.#open.add(run);
    return run;
  }

  /** Resolves once nothing of its lanes runs, to whether the supervisor ends with it. */
  async end(run: Run): Promise<boolean> {
    const { store, fleet, processes } = this.#supervisor;
    run.over.abort();
    // Subagents are looked at again.
    store.changes.announce(Topic.events);
    const gone = () => run.lanes.every((id) => !fleet.worker(id) && !fleet.lane(id).process) || undefined;
    await store.changes.until([Topic.events, Topic.lanes], gone);
    await processes.settled(run.lanes);
    this.#open.delete(run);
    return this.#closeIfUnused();
  }

  #closeLater(): void {
    if (this.lent) setTimeout(() => this.#closeIfUnused(), UNCLAIMED_MS).unref();
  }

  async #closeIfUnused(): Promise<boolean> {
    const supervisor = this.#supervisor;
    if (!this.lent || this.isBusy || this.#holds > 0) return false;
    const { fleet, chats } = supervisor;
    // A message has started one of the manifest's lanes meanwhile.
    const inUse = fleet.manifest.workers.some(({ id, lineage }) => !lineage && fleet.lane(id).wanted === "up");
    if (inUse || chats.size > 0) {
      this.keep();
      return false;
    }
    await supervisor.close();
    supervisor.exit();
    return true;
  }
}
