// The rules for messages: what is accepted, what is held, and what each ending sets off.
import { basename } from "node:path";
import type { Worker } from "../../manifest/types.ts";
import { reportFor } from "../../policy/reports.ts";
import { senderRefusal } from "../../policy/senders.ts";
import { NO_LONGER_ASSIGNED } from "../../protocol/endings.ts";
import type { LaneParams } from "../../protocol/lane-methods.ts";
import { isVisitor } from "../../protocol/visitor.ts";
import { Topic } from "../../store/changes.ts";
import { type Ending, isOpen, type MessageRow, type NewMessage } from "../../store/messages.ts";
import type { Store } from "../../store/store.ts";
import { badInput, Failure } from "../../system/failure.ts";
import { excerpt } from "../../system/text.ts";
import { REMINDER_TOPIC } from "../schedules/wording.ts";
import { MAIN, outcomeText, PERSON } from "../wording.ts";

/** Waiting messages for each worker. Outcomes are never refused. */
export const QUEUE_LIMIT = 10_000;

const DETAIL_LENGTH = 120;

export const deliveryId = ({ id, attempt }: MessageRow): string => `${id}#${attempt}`;

/** The message that a `deliveryId` names. */
export const messageIdIn = (delivery: string): string => delivery.split("#")[0] ?? "";

const fileNames = (files: string[] = []): string => files.map((file) => basename(file)).join("/");

const detailOf = ({ error, cached, reply }: Ending): string =>
  error ?? (cached ? "(cached) " : "") + excerpt(reply ?? "", DETAIL_LENGTH);

interface MailHost {
  worker(id: string): Worker | undefined;
  /** Throws if the message can't travel to that host. */
  checkFar(message: NewMessage, host: string): void;
  /** There is something new for this lane to do. */
  arrived(worker: string, steer?: boolean): void;
  /** What its status shows may have changed. For a pool, that of each lane. */
  changed(worker: string): void;
}

/** Each method is one atomic write. */
export class Mail {
  readonly #store: Store;
  readonly #host: MailHost;

  constructor(store: Store, host: MailHost) {
    this.#store = store;
    this.#host = host;
  }

  /** Throws if `post` would refuse the message. Gives the earlier one, if its key was used before. */
  check(message: NewMessage): MessageRow | undefined {
    const { messages } = this.#store;
    const { sender, recipient, key, text, kind } = message;
    const earlier = key === undefined ? undefined : messages.withKey(sender, recipient, key);
    if (
      earlier &&
      (earlier.text !== text || fileNames(JSON.parse(earlier.files ?? "[]")) !== fileNames(message.files))
    ) {
      throw badInput(`The key "${key}" was already used for another text to ${recipient}, in message ${earlier.id}.`);
    }
    if (earlier) return earlier;
    if (message.crossed) return undefined;
    const refusal = kind === "request" && this.refusalOf(message);
    if (refusal) throw badInput(`Not sent. ${refusal}`);
    const host = this.#host.worker(recipient)?.host;
    if (kind === "request" && host) this.#host.checkFar(message, host);
    if (kind === "request" && messages.waiting(recipient) >= QUEUE_LIMIT) {
      throw new Failure(`The queue of ${recipient} is at its limit of ${QUEUE_LIMIT} messages. Nothing was sent.`);
    }
    return undefined;
  }

  /** Why its recipient takes nothing from its sender, if so. */
  refusalOf({ kind, sender, recipient }: Pick<NewMessage, "kind" | "sender" | "recipient">): string | undefined {
    const worker = this.#host.worker(recipient);
    if (!worker || sender === PERSON || kind === "scheduled") return undefined;
    return senderRefusal(worker, { id: sender, pool: this.#host.worker(sender)?.pool });
  }

  /** With a key that was used before, gives the earlier message. */
  post(message: NewMessage): MessageRow {
    const { db, messages, events, changes } = this.#store;
    const { sender, recipient, text, kind, chain, dueAt } = message;
    return db.write(() => {
      const earlier = this.check(message);
      if (earlier) return earlier;
      const isOverdue = typeof dueAt === "number" && this.#isBeforeRestore(dueAt);
      const admitted =
        !isOverdue &&
        (kind === "outcome" || chain === undefined || message.crossed || this.#admit({ ...message, chain }));
      // A lane sends in the turn of the message that it runs.
      const cause = message.cause ?? (chain && messages.running(sender).find((turn) => turn.chain === chain)?.id);
      const row = messages.add(
        { ...message, cause },
        admitted ? "queued" : "held",
        message.crossed ? null : this.#host.worker(recipient)?.host,
      );
      if (isOverdue) messages.markRestored(row.id);
      const detail = `from ${sender}: ${excerpt(text, DETAIL_LENGTH)}`;
      events.add({ type: row.state, worker: recipient, message: row.id, detail });
      changes.announce(Topic.chain(row.chain));
      if (admitted) this.#host.arrived(recipient, message.steer);
      else this.#host.changed(recipient);
      return row;
    });
  }

  /** Timed work for the main agent goes to its mailbox. Only what a restore holds waits as a message. */
  remind(message: NewMessage & { key: string }): void {
    const { dueAt } = message;
    if (typeof dueAt === "number" && this.#isBeforeRestore(dueAt)) this.post(message);
    else this.#fileReminder(message);
  }

  #fileReminder({ sender, key, chain = key, text }: { sender: string; key: string; chain?: string; text: string }) {
    this.report(sender, key, chain, text);
    this.#store.changes.announce(REMINDER_TOPIC);
  }

  /** For a message that is queued again. The main agent has no lane to take it. */
  #offer(message: MessageRow): void {
    if (message.recipient !== MAIN) return void this.#host.arrived(message.recipient);
    this.#fileReminder({ ...message, key: message.key ?? message.id });
    this.end(message, { state: "done", reply: "It is in the main agent's mailbox." });
  }

  /** Records a turn's outcome. One that was recorded before, or whose message was cancelled meanwhile, is dropped. */
  turnEnded(worker: string, { turn, delivery, outcome }: LaneParams<"lane.turnEnded">): void {
    const { db, messages, lanes, reports, events } = this.#store;
    db.write(() => {
      const message = messages.running(worker).find((running) => deliveryId(running) === delivery);
      if (delivery !== null && !message) return;
      // Its lane gave its turn up while it was held, and the user has since asked for it to go on.
      if (message?.restored && outcome.state === "cancelled" && outcome.error === NO_LONGER_ASSIGNED) {
        return this.retry(message);
      }
      if (outcome.state === "done") {
        const mode = this.#host.worker(worker)?.reportMode ?? "off";
        const text = reportFor(mode, outcome, reports.latestText(worker));
        if (text !== undefined) this.report(worker, turn, this.chainOf(worker, turn), text);
      }
      if (!message) {
        events.add({ type: "typed", worker, detail: `${outcome.state}: ${detailOf(outcome)}` });
        return;
      }
      if (outcome.state === "done") lanes.set(worker, "failures", 0);
      // Steers fail with their turn, which counts once.
      if (outcome.state === "failed" && delivery === turn)
        lanes.set(worker, "failures", lanes.get(worker).failures + 1);
      this.end(message, outcome);
    });
  }

  report(worker: string, key: string, chain: string, text: string, origin?: string): void {
    const { db, reports, events } = this.#store;
    db.write(() => {
      if (!reports.add({ worker, key, chain, text }, origin)) return;
      events.add({ type: "report", worker, detail: excerpt(text, DETAIL_LENGTH) });
    });
  }

  /** A turn is in the chain of its message or report. One that was typed in the pane starts a chain. */
  chainOf(worker: string, turn: string): string {
    const ofReport =
      worker === MAIN && turn.startsWith("report:") && this.#store.reports.chainOf(turn.slice("report:".length));
    if (ofReport) return ofReport;
    const message = this.#store.messages.get(messageIdIn(turn));
    return message?.recipient === worker ? message.chain : `${worker}/${turn}`;
  }

  cancel(message: MessageRow, why: string): void {
    if (isOpen(message)) this.#store.db.write(() => this.end(message, { state: "cancelled", error: why }));
  }

  fail(message: MessageRow, error: string): void {
    if (isOpen(message)) this.#store.db.write(() => this.end(message, { state: "failed", error }));
  }

  /** Queues an ended message again under the same id, and so in its old place. */
  retry(message: MessageRow): void {
    const { db, messages, events } = this.#store;
    const { id, pool, origin } = message;
    // The lane that took it may have left its pool since.
    const recipient = pool !== null && !this.#host.worker(message.recipient) ? pool : message.recipient;
    db.write(() => {
      if (origin === null) messages.setTarget(id, this.#host.worker(recipient)?.host ?? null);
      messages.reopen(id);
      if (recipient === pool) messages.handBack(id);
      events.add({ type: "queued", worker: recipient, message: id, detail: "retry" });
      this.#offer({ ...message, recipient });
    });
  }

  /**
   * Releases what `restore` has held for these workers, and grants a new allowance to each chain that is held at them.
   * Gives the number of messages released.
   */
  release(workers: string[]): number {
    const held = this.#store.chains.heldAround(workers);
    const restored = [...new Set(workers)].flatMap((worker) => this.#store.messages.heldByRestore(worker));
    return this.#grant(
      held.map(({ chain }) => chain),
      [...restored, ...held],
    );
  }

  /** Grants a chain a new allowance, whether or not it has used up the last. */
  renew(chain: string): void {
    this.#grant([chain], this.#store.chains.heldIn(chain));
  }

  #grant(chains: string[], held: MessageRow[]): number {
    const { db, messages, events, changes } = this.#store;
    return db.write(() => {
      for (const chain of chains) this.#store.chains.setRequests(chain, 0);
      const released = held.filter((message) => message.restored || this.#admit(message));
      for (const { id, recipient, chain } of released) {
        messages.release(id);
        events.add({ type: "queued", worker: recipient, message: id, detail: "released" });
        changes.announce(Topic.chain(chain));
      }
      // Only now, so that a lane takes its steers together with the message that they join.
      for (const message of released) this.#offer(message);
      for (const recipient of new Set(released.map(({ recipient }) => recipient))) this.#host.changed(recipient);
      return released.length;
    });
  }

  /** What came due then may have run in the state that was replaced. A clock that was set back tells nothing. */
  #isBeforeRestore(time: number): boolean {
    const restoredAt = this.#store.facts.get("restoredAt") ?? 0;
    return time < restoredAt && restoredAt <= Date.now();
  }

  /** Counts a request against its chain, unless the chain has used up the sender's allowance. A removed worker has no limit: it is stopping. */
  #admit({ kind, chain, sender, recipient }: Pick<MessageRow, "kind" | "chain" | "sender" | "recipient">): boolean {
    // A schedule that an agent made is its own doing.
    const asker = kind === "scheduled" ? recipient : sender;
    const requests = this.#store.chains.requests(chain);
    if (requests >= (this.#host.worker(asker)?.maxChainMessages ?? Number.POSITIVE_INFINITY)) return false;
    this.#store.chains.setRequests(chain, requests + 1);
    return true;
  }

  /** Inside a write, for a message that is open. */
  end(message: MessageRow, ending: Ending): void {
    const { messages, events, changes } = this.#store;
    const { id, sender, recipient, chain } = message;
    // The sender of one from another machine is told there.
    const answered = message.kind === "request" && message.origin === null;
    messages.end(id, ending);
    events.add({ type: ending.state, worker: recipient, message: id, detail: detailOf(ending) });
    changes.announce(Topic.chain(chain));
    if (answered && sender === MAIN) {
      // Under the turn's key, so that main never gets one text as both a reply and a report.
      this.report(recipient, deliveryId(message), chain, ending.reply ?? outcomeText(message, ending, []));
    } else if (answered && sender !== PERSON && !isVisitor(sender)) {
      const text = outcomeText(message, ending, messages.awaitedBy(sender));
      this.post({ kind: "outcome", sender: recipient, recipient: sender, chain, cause: id, text });
    }
    this.#host.changed(recipient);
  }
}
