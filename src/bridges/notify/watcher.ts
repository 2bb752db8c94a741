// Follows the fleet's events for one rule. Rules share nothing, so a target that fails or hangs delays no other.
import { EventEmitter, once } from "node:events";
import type { NotifyRule, NotifyTarget } from "../../manifest/bridge-types.ts";
import type { FleetEvent } from "../../protocol/methods.ts";
import type { NotifyHost, Running, Troubles } from "../host.ts";
import { causeOf, pause, persist } from "../persist.ts";
import { add, due, type Folds, limitQuiet, type Notice, nextDue, told, withdraw } from "./folding.ts";
import { deliver } from "./targets.ts";
import { noticeOf, notificationOf } from "./wording.ts";

/** Lets what strikes many lanes at once become one notification. */
const GATHER_MS = 200;
/** Events that mean nothing to the rule are harmless to read again, so its place is stored only once in so many. */
const UNSAVED_EVENTS = 1000;
/** A command that fails may have done its work all the same, so it is not run for ever. */
const MOST_RUNS = 3;

interface Memory extends Folds {
  event: number;
  report: number;
  /** By lane, as last seen. A new supervisor tells none of these again. */
  troubles: Record<string, Troubles>;
}

/** Without a webhook's path or a command's text, where secrets are kept. */
function describe(to: NotifyTarget): string {
  if (to.kind === "webhook") return `the webhook at ${new URL(to.url).host}`;
  return to.kind === "discord" ? `Discord channel ${to.channel}` : `the ${to.kind}`;
}

export class Watcher {
  readonly #host: NotifyHost;
  readonly #running: Running;
  readonly #name: string;
  readonly #rule: NotifyRule;
  readonly #memory: Memory;
  readonly #news = new EventEmitter();
  #saved = 0;
  #tries = 0;

  /** A new rule is told what needs a person now, and nothing that happened before. */
  constructor(host: NotifyHost, running: Running, name: string, rule: NotifyRule) {
    this.#host = host;
    this.#running = running;
    this.#name = name;
    this.#rule = rule;
    this.#memory = host.bookmarks.get<Memory>(name) ?? { ...host.began, troubles: {}, waiting: {}, quietUntil: {} };
  }

  start(): void {
    for (const lane of new Set([...this.#host.laneIds(), ...Object.keys(this.#memory.troubles)])) this.#look(lane);
    this.#save();
    const explain = (error: unknown) => `Can't notify ${describe(this.#rule.to)}: ${causeOf(error)}.`;
    void persist(this.#running, `read ${this.#name}`, explain, () => this.#read());
    void persist(this.#running, `tell ${this.#name}`, explain, () => this.#tell());
  }

  async #read(): Promise<void> {
    const events = await this.#host.events(this.#memory.event, this.#running.stop);
    const changes = events.filter((event) => this.#follow(event));
    if (changes.length > 0 || this.#memory.event - this.#saved >= UNSAVED_EVENTS) this.#save();
  }

  /** Gives whether it changed anything but the place in the stream. */
  #follow({ seq, type, worker, message, detail, at }: FleetEvent): boolean {
    const { on } = this.#rule;
    this.#memory.event = seq;
    if (worker === null) return false;
    if (type === "state") return this.#look(worker);
    // The sender's machine hears of a failure too, but each tells only of its own lanes.
    if (type === "failed" && on.includes("failed") && !this.#host.isFar(worker)) {
      add(this.#memory, { on: "failed", worker, text: `Message ${message}: ${detail}`, at, lasting: false });
      return true;
    }
    return type === "report" && this.#followReports(at);
  }

  /** A reminder that no main agent is there to read waits for the user, as a blocked lane does. */
  #followReports(at: string): boolean {
    const { on, to } = this.#rule;
    const takesAll = on.includes("report");
    if (!takesAll && !on.includes("blocked")) return false;
    let changed = takesAll;
    for (const report of this.#host.reports(this.#memory.report, at)) {
      this.#memory.report = report.seq;
      if (!takesAll && !(report.reminder && this.#host.isUnattended(report.seq))) continue;
      if (to.kind === "discord" && this.#host.reportsTo(report.worker, to.channel)) continue;
      add(this.#memory, noticeOf(report, at));
      changed = true;
    }
    return changed;
  }

  /** Compares a lane's troubles with those last seen, and gives whether they differ. */
  #look(worker: string): boolean {
    const now = this.#host.troublesOf(worker);
    const { troubles } = this.#memory;
    if (!now) return false;
    const before = Object.hasOwn(troubles, worker) ? troubles[worker] : undefined;
    const changed = this.#rule.on.filter((on) => now[on] !== before?.[on]);
    for (const on of changed) {
      const text = now[on];
      if (text === undefined) withdraw(this.#memory, { on, worker });
      else add(this.#memory, { on, worker, text, at: new Date().toISOString(), lasting: true });
    }
    if (Object.keys(now).length > 0) troubles[worker] = now;
    else delete troubles[worker];
    return changed.length > 0;
  }

  /** Ends only once something was told, or with an error. */
  async #tell(): Promise<void> {
    const { stop } = this.#running;
    for (;;) {
      await this.#untilDue();
      await pause(GATHER_MS, stop);
      stop.throwIfAborted();
      const notices = due(this.#memory, Date.now());
      if (notices.length === 0) continue;
      return this.#deliver(notices);
    }
  }

  async #deliver(notices: Notice[]): Promise<void> {
    const { to, foldFor } = this.#rule;
    const settle = () => {
      this.#tries = 0;
      told(this.#memory, notices, Date.now(), foldFor * 1000);
      this.#save();
    };
    try {
      await deliver(this.#host, to, notificationOf(this.#host.fleetName(), notices), this.#running.stop);
      settle();
    } catch (error) {
      if (to.kind === "command" && ++this.#tries === MOST_RUNS) settle();
      throw error;
    }
  }

  async #untilDue(): Promise<void> {
    for (;;) {
      limitQuiet(this.#memory, Date.now(), this.#rule.foldFor * 1000);
      const wait = nextDue(this.#memory) - Date.now();
      if (wait <= 0) return;
      const timer = Number.isFinite(wait) ? setTimeout(() => this.#news.emit("news"), wait) : undefined;
      await once(this.#news, "news", { signal: this.#running.stop }).finally(() => clearTimeout(timer));
    }
  }

  #save(): void {
    if (this.#running.stop.aborted) return;
    this.#host.bookmarks.set(this.#name, this.#memory);
    this.#saved = this.#memory.event;
    this.#news.emit("news");
  }
}
