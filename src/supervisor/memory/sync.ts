// One sync: take in what changed at the remote, then push what changed here. Every step may be cut off and repeated.
import type { Memory, Synced } from "../../protocol/memory-methods.ts";
import type { Store } from "../../store/store.ts";
import { Clone, type RemoteHead } from "./clone.ts";
import type { GitOptions } from "./git.ts";
import { canReadBack, fromFile, idOf, MEMORY_FOLDER, pathOf, toFile } from "./memory-file.ts";
import { merge, sameContent } from "./merge.ts";

/** How often to start again because another machine pushed first. */
const ROUNDS = 8;
const FILES_A_READ = 250;
/** How many memories are handled before the supervisor's other work gets a turn. */
const MEMORIES_A_TURN = 50;
/** Stands in a memory's history for whoever changed it at the remote. */
const REMOTE = "knowledge.remote";

type SyncStore = Pick<Store, "db" | "memories">;

function* batches<Item>(items: Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

class Sync {
  readonly #store: SyncStore;
  readonly #clone: Clone;
  readonly #signal: AbortSignal;
  readonly #outcome: Synced = { received: 0, sent: 0, conflicts: [], skipped: [] };

  constructor(store: SyncStore, options: GitOptions) {
    this.#store = store;
    this.#clone = new Clone(options);
    this.#signal = options.signal;
  }

  async run(): Promise<Synced> {
    const clone = this.#clone;
    let head = await clone.remoteHead();
    for (let round = 1; ; round++) {
      const { branch, offer } = await this.#prepare(head).catch(async () => {
        // A git that was killed leaves locks, and a power cut half-written objects. A new clone has neither.
        this.#signal.throwIfAborted();
        await clone.discard();
        return this.#prepare(head);
      });
      if (!offer) return this.#outcome;
      try {
        await clone.push(offer.commit, branch);
      } catch (error) {
        const before = head.commit;
        head = await clone.remoteHead();
        if (head.commit === before || round === ROUNDS) throw error;
        continue;
      }
      await this.#takeIn(offer.commit, (id, pushed) => this.#rebase(id, pushed));
      return { ...this.#outcome, sent: offer.count };
    }
  }

  async #prepare(head: RemoteHead) {
    const { branch, tip } = await this.#clone.fetch(head);
    await this.#receive(tip);
    return { branch, offer: await this.#offer(tip) };
  }

  async #receive(tip: string | undefined): Promise<void> {
    const { db, memories } = this.#store;
    const merged = memories.mark("merged");
    // In a new remote, or a rewritten history, a file that is missing was not deleted.
    if (merged && !(await this.#clone.leadsTo(merged, tip))) {
      await db.commit(() => {
        memories.sync.startOver();
        memories.setMark("merged", "");
        memories.setMark("offered", "");
      });
    }
    // A push that arrived without our learning of it holds our own changes, which are no conflict with later ones.
    const offered = memories.mark("offered");
    if (offered && (await this.#clone.leadsTo(offered, tip))) {
      await this.#takeIn(offered, (id, pushed) => this.#rebase(id, pushed));
    }
    if (tip) await this.#takeIn(tip, (id, theirs) => this.#merge(id, theirs));
  }

  /** Calls `take`, inside a write, for each memory that differs between the commit last taken in and this one. */
  async #takeIn(commit: string, take: (id: string, memory: Memory | undefined) => void): Promise<void> {
    const { db, memories } = this.#store;
    const changes = await this.#clone.changes(memories.mark("merged") || undefined, commit, MEMORY_FOLDER);
    const files = changes.filter(({ path }) => idOf(path));
    for (const read of batches(files, FILES_A_READ)) {
      const contents = await this.#clone.read(read.flatMap(({ blob }) => blob ?? []));
      for (const batch of batches(read, MEMORIES_A_TURN)) {
        await db.commit(() => {
          for (const { path, blob } of batch) {
            const id = idOf(path) ?? "";
            const bytes = blob === undefined ? undefined : contents.get(blob);
            const memory = bytes && fromFile(id, bytes);
            if (blob && !memory) this.#skip(path);
            else take(id, memory);
          }
        });
      }
    }
    if (commit === memories.mark("merged") && !memories.mark("offered")) return;
    await db.commit(() => {
      memories.setMark("merged", commit);
      memories.setMark("offered", "");
    });
  }

  #skip(path: string): void {
    const { skipped } = this.#outcome;
    if (!skipped.includes(path)) skipped.push(path);
  }

  #merge(id: string, theirs: Memory | undefined): void {
    const { memories } = this.#store;
    const ours = memories.get(id);
    const { memory, conflict } = merge(memories.sync.base(id), ours, theirs);
    if (!sameContent(memory, ours)) {
      if (memory) memories.put(memory, REMOTE);
      else memories.delete(id, REMOTE);
      this.#outcome.received++;
    }
    if (conflict) this.#outcome.conflicts.push(id);
    this.#rebase(id, theirs);
  }

  /** Records what the remote holds. A memory that differs from it, as after an edit during the push, stays unsent. */
  #rebase(id: string, remote: Memory | undefined): void {
    const { memories } = this.#store;
    memories.sync.setBase(id, remote);
    if (sameContent(memories.get(id), remote)) memories.sync.markSent(id);
    else memories.sync.markUnsent(id);
  }

  /** Commits what the remote lacks, if anything. */
  async #offer(tip: string | undefined): Promise<{ commit: string; count: number } | undefined> {
    const { db, memories } = this.#store;
    const files = new Map<string, string | undefined>();
    for (const batch of batches(memories.sync.unsent(), MEMORIES_A_TURN)) {
      this.#signal.throwIfAborted();
      await db.commit(() => {
        for (const id of batch) {
          const memory = memories.get(id);
          const file = memory && toFile(memory);
          if (sameContent(memory, memories.sync.base(id))) memories.sync.markSent(id);
          // Nobody would read it back, so it would be pushed again at every sync.
          else if (file && !canReadBack(file)) this.#skip(pathOf(id));
          else files.set(pathOf(id), file);
        }
      });
    }
    if (files.size === 0) return undefined;
    const message = `Update ${files.size} ${files.size === 1 ? "memory" : "memories"}\n`;
    const commit = await this.#clone.commit(tip, message, files);
    await db.commit(() => memories.setMark("offered", commit));
    return { commit, count: files.size };
  }
}

export const syncMemories = async (store: SyncStore, options: GitOptions): Promise<Synced> =>
  new Sync(store, options).run();
