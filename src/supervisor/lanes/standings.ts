// Where each lane stands and since when, as it was last published.
import { Topic } from "../../store/changes.ts";
import type { Fleet } from "../fleet.ts";
import { heldReason, MOST_FAILURES, obstacleOf, type Standing, standingOf } from "./status.ts";

export class Standings {
  readonly #fleet: Fleet;
  readonly #now: () => number;
  readonly #published = new Map<string, Standing & { since: number }>();
  readonly #activeSince = new Map<string, number>();

  constructor(fleet: Fleet, now: () => number) {
    this.#fleet = fleet;
    this.#now = now;
  }

  of(id: string): Standing & { since: number } {
    const standing = this.#published.get(id);
    if (!standing) return { ...this.#assess(id), since: this.#now() };
    // The clock may have gone back since.
    standing.since = Math.min(standing.since, this.#now());
    return standing;
  }

  has(id: string): boolean {
    return this.#published.has(id);
  }

  delete(id: string): void {
    this.#published.delete(id);
    this.#activeSince.delete(id);
  }

  /** When the lane began what it does now. */
  activeSince(id: string): number {
    if ((this.#activeSince.get(id) ?? 0) > this.#now()) this.#activeSince.set(id, this.#now());
    return this.#activeSince.get(id) ?? this.#now();
  }

  turnBegan(id: string): void {
    this.#activeSince.set(id, this.#now());
  }

  /** Its pool's included. */
  heldMail(id: string): number {
    const { messages } = this.#fleet.store;
    return messages.count(id, "held") + messages.count(this.#fleet.worker(id)?.pool ?? "", "held");
  }

  /** Why the mail of a lane or a pool is held. */
  heldReason(id: string): string {
    return heldReason(id, this.#hasRestoredMail(id));
  }

  /** Tells the timeline and whoever waits. Says whether the state or its reason has changed. */
  publish(id: string): boolean {
    const { events, changes } = this.#fleet.store;
    const [before, now] = [this.#published.get(id), this.#assess(id)];
    changes.touch(id);
    if (before?.state === now.state && before.reason === now.reason) return false;
    this.#activeSince.set(id, this.#now());
    this.#published.set(id, { ...now, since: before?.state === now.state ? before.since : this.#now() });
    if (before || this.#fleet.lane(id).process) {
      events.add({ type: "state", worker: id, detail: now.reason ? `${now.state}: ${now.reason}` : now.state });
    }
    changes.announce(Topic.lanes);
    if (obstacleOf(id, now) !== (before ? obstacleOf(id, before) : null)) changes.announce(Topic.obstacles);
    return true;
  }

  #hasRestoredMail(id: string): boolean {
    const { messages } = this.#fleet.store;
    return messages.hasHeldByRestore(id) || messages.hasHeldByRestore(this.#fleet.worker(id)?.pool ?? "");
  }

  #assess(id: string): Standing {
    const fleet = this.#fleet;
    const { messages, lanes } = fleet.store;
    const link = fleet.links.get(id);
    const held = this.heldMail(id);
    return standingOf({
      id,
      lane: fleet.lane(id),
      inManifest: fleet.worker(id) !== undefined,
      activity: link?.activity,
      ready: link?.ready ?? false,
      unresponsive: link?.unresponsive ?? false,
      hasRunningMessage: messages.count(id, "running") > 0,
      held,
      restored: held > 0 && this.#hasRestoredMail(id),
      waitsUnder: fleet.sleep.isWaiting(id) ? fleet.sleep.cap : undefined,
      failing:
        lanes.get(id).failures >= MOST_FAILURES ? (messages.latestFailure(id)?.error ?? "see the log") : undefined,
    });
  }
}
