// Decides which lanes have a process: the idle fall asleep, mail wakes them, and no more than maxAwake run at once.
import type { Fleet, FleetHost } from "../fleet.ts";
import { isAsleep, isAwake } from "./machine.ts";

/** How long a lane with a long queue may keep its place while another waits for one. */
export const TURN_MS = 60_000;
/** A lane that would not sleep is asked again after this long at the latest. */
const ASK_AGAIN_MS = 30_000;
/** Each takes a few calls of tmux. */
const MOST_DOZING = 8;

export class Sleep {
  readonly #fleet: Fleet;
  readonly #host: FleetHost;
  /** With the time since which each is, and in that order. */
  readonly #awake = new Map<string, number>();
  readonly #waiting = new Map<string, number>();
  /** Asleep, and wanted for something other than their own mail. */
  readonly #roused = new Set<string>();
  /** The host is finding out whether they may sleep. */
  readonly #dozing = new Set<string>();
  /** They have a job or half-typed text. With the time at which to ask again. */
  readonly #kept = new Map<string, number>();
  #viewed = new Set<string>();
  #parents = new Set<string | undefined>();
  #balancing = false;

  constructor(fleet: Fleet, host: FleetHost) {
    this.#fleet = fleet;
    this.#host = host;
  }

  get cap(): number {
    return this.#fleet.manifest.maxAwake ?? this.#host.usualCap;
  }

  /** Whether a lane that still has a process is on its way to sleep. */
  get anyDozing(): boolean {
    return [...this.#awake.keys()].some((id) => this.#isLeaving(id));
  }

  configured(): void {
    this.#parents = new Set(this.#fleet.manifest.workers.map(({ lineage }) => lineage?.parent));
  }

  isWaiting(id: string): boolean {
    return this.#waiting.has(id);
  }

  /** Whether a lane may get a process now, without pushing in. */
  admits(id: string): boolean {
    return this.#isExempt(id) || (this.#waiting.size === 0 && this.#hasRoom());
  }

  /** Wakes a lane that has no mail, when its turn comes. */
  rouse(id: string): void {
    if (!this.#fleet.lane(id).asleep) return;
    this.#roused.add(id);
    this.#fleet.refresh(id);
  }

  /** The lanes that a person looks at. They wake at once, and stay awake. */
  view(ids: string[]): void {
    this.#viewed = new Set(ids);
    for (const id of ids) this.rouse(id);
    this.balance();
  }

  /** Someone is about to look at it. */
  expectViewer(id: string): void {
    this.view([...this.#viewed, id]);
  }

  /** Whether a lane should leave its next message in the queue, and make way. */
  yields(id: string): boolean {
    if (this.#dozing.has(id)) return true;
    const [oldest] = this.#waiting.values();
    if (oldest === undefined || !this.#counts(id) || this.anyDozing) return false;
    return Math.max(oldest, this.#awake.get(id) ?? 0) + TURN_MS <= this.#host.now();
  }

  /** Takes note of where a lane stands, and wakes it if it can. */
  track(id: string): void {
    const lane = this.#fleet.lane(id);
    if (!isAwake(lane)) for (const known of [this.#awake, this.#kept]) known.delete(id);
    else if (!this.#awake.has(id)) this.#awake.set(id, this.#host.now());
    if (!lane.asleep) this.#roused.delete(id);
    if (!isAsleep(lane) || !(this.#roused.has(id) || this.#fleet.hasMail(id))) this.#waiting.delete(id);
    else if (this.admits(id)) this.#wake(id);
    else if (!this.#waiting.has(id)) this.#waiting.set(id, this.#host.now());
  }

  /** Wakes those that wait while there is room, and makes room for the rest. */
  balance(): void {
    if (this.#balancing || (this.#waiting.size === 0 && this.#awake.size <= this.cap)) return;
    this.#balancing = true;
    try {
      while (this.#waiting.size > 0 && this.#hasRoom()) this.#wake(this.#nextToWake());
      const staying = this.#counted().filter((id) => !this.#isLeaving(id));
      const excess = staying.length + this.#waiting.size - this.cap;
      for (const id of this.#longestIdle(staying).slice(0, Math.max(0, excess))) this.#doze(id);
    } finally {
      this.#balancing = false;
    }
  }

  /** Called once a second. */
  tick(): void {
    const now = this.#host.now();
    // A time that is too far ahead was read from a clock that has since gone back.
    for (const [id, until] of this.#kept) if (until <= now || until > now + ASK_AGAIN_MS) this.#kept.delete(id);
    for (const times of [this.#awake, this.#waiting])
      for (const [id, since] of times) if (since > now) times.set(id, now);
    for (const id of this.#longestIdle([...this.#awake.keys()])) {
      const due = this.#fleet.standing(id).since + this.#patienceMs(id) <= now;
      if (due && this.#counts(id) && !this.#isLeaving(id)) this.#doze(id);
    }
    this.balance();
  }

  /** The host's answer to `doze`. */
  dozed(id: string, maySleep: boolean): void {
    this.#dozing.delete(id);
    if (!maySleep) this.#kept.set(id, this.#host.now() + Math.min(this.#patienceMs(id), ASK_AGAIN_MS));
    const idle = this.#fleet.standing(id).state === "idle";
    const needless = this.#waiting.size === 0 && this.#fleet.hasMail(id);
    if (maySleep && idle && !needless && !this.#viewed.has(id)) this.#fleet.apply(id, { type: "sleep" });
    else this.#fleet.refresh(id);
  }

  #doze(id: string): void {
    if (this.#fleet.closing || this.#dozing.size >= MOST_DOZING) return;
    this.#dozing.add(id);
    this.#host.doze(id);
  }

  #wake(id: string): void {
    this.#waiting.delete(id);
    if (!this.#fleet.closing) this.#fleet.apply(id, { type: "wake" });
  }

  /** A subagent's parent keeps its process while it waits, so subagents go first. */
  #nextToWake(): string {
    const waiting = [...this.#waiting.keys()];
    return waiting.find((id) => this.#fleet.worker(id)?.lineage) ?? (waiting[0] as string);
  }

  #longestIdle(ids: string[]): string[] {
    const standing = (id: string) => this.#fleet.standing(id);
    return ids.filter((id) => standing(id).state === "idle").sort((a, b) => standing(a).since - standing(b).since);
  }

  #patienceMs(id: string): number {
    return (this.#fleet.worker(id)?.sleepAfter ?? Number.POSITIVE_INFINITY) * 1000;
  }

  #hasRoom(): boolean {
    return this.#awake.size < this.cap || this.#counted().length < this.cap;
  }

  #counted(): string[] {
    return [...this.#awake.keys()].filter((id) => this.#counts(id));
  }

  /** A lane that may never give its place up by itself has none, or the cap could hold mail back for ever. */
  #counts(id: string): boolean {
    const stuck = this.#kept.has(id) || this.#parents.has(id) || this.#fleet.standing(id).state === "blocked";
    return !stuck && !this.#isExempt(id);
  }

  #isExempt(id: string): boolean {
    const worker = this.#fleet.worker(id);
    return this.#viewed.has(id) || (worker !== undefined && !this.#host.canSleep(worker));
  }

  #isLeaving(id: string): boolean {
    return this.#dozing.has(id) || this.#fleet.lane(id).asleep;
  }
}
