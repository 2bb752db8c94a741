import { randomUUID } from "node:crypto";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { tooLargeFor } from "../../../policy/context-fit.ts";
import type { Assignment, Delivery, LaneParams, Outcome } from "../../../protocol/lane-methods.ts";
import { messageOf } from "../../../system/failure.ts";
import type { Content } from "./attachments.ts";
import {
  Entry,
  type EntryDetails,
  findDelivery,
  indexOfDelivery,
  promptsFor,
  readTurn,
  type TurnFacts,
  turnFacts,
} from "./transcript.ts";

const RESUME_PROMPT =
  "Your process was interrupted and has been restarted. Carry on with the request that you were working on, " +
  "from where you stopped, and give its reply. Do not repeat what is already done.";
const ABANDONED_NOTE = "The last request kept crashing this process and has been given up. Do not carry on with it.";
const REMEMBERED_ENDINGS = 100;

/** The lane around the turns. */
export interface TurnsHost {
  session(): AgentSession;
  transcript(): string;
  /** False while a dialog is open or the conversation is being replaced. */
  accepting(): boolean;
  switchTo(transcript: string): Promise<void>;
  /** Gives a result to each tool call that a crash left without one. */
  closeToolCalls(turn: string): Promise<void>;
  contentOf(delivery: Delivery): Promise<Content>;
  abort(): void;
  ended(report: LaneParams<"lane.turnEnded">): void;
}

interface Run {
  /** The delivery that started it, or a new id for a prompt from the pane. */
  turn: string;
  /** All that have been handed to Pi in it. */
  deliveries: string[];
  /** The length of the branch when it began. */
  offset: number;
}

/**
 * Makes Pi's conversation match the supervisor's assignment. Each delivery is looked up in the transcript before
 * anything is done with it, so the same assignment may arrive any number of times, in any process.
 */
export class Turns {
  readonly #host: TurnsHost;
  #assignment: Assignment | undefined;
  #run: Run | undefined;
  #preparing = false;
  /** The interrupted delivery whose tool calls have been closed. */
  #repaired: string | undefined;
  /** Of deliveries with attachments: what the model gets, or why it can't. */
  readonly #contents = new Map<string, Content | Error>();
  /** An assignment that was already on its way may still list these. */
  #ended: string[] = [];

  constructor(host: TurnsHost) {
    this.#host = host;
  }

  get current(): string | undefined {
    return this.#run?.turn;
  }

  facts(): TurnFacts | undefined {
    if (!this.#run) return undefined;
    const branch = this.#branch();
    // A resumed turn began before its run did.
    const mail = this.#run.deliveries.includes(this.#run.turn) ? indexOfDelivery(branch, this.#run.turn) : -1;
    return turnFacts(branch, mail < 0 ? this.#run.offset : mail);
  }

  assign(assignment: Assignment): void {
    this.#assignment = assignment;
    const run = this.#run;
    if (run?.deliveries.includes(run.turn) && !assignment.deliveries.some(({ id }) => id === run.turn))
      this.#host.abort();
    this.advance();
  }

  /** The conversation is being replaced. The supervisor assigns again once it has recorded the new one. */
  forgetAssignment(): void {
    this.#assignment = undefined;
  }

  /** Does whatever can be done now. Call it whenever Pi may have become free. */
  advance(): void {
    const assignment = this.#assignment;
    if (!assignment || this.#preparing || !this.#host.accepting()) return;
    const session = this.#host.session();
    const due = assignment.deliveries.filter(
      ({ id }) => !this.#ended.includes(id) && !this.#run?.deliveries.includes(id),
    );
    const [first] = due;
    if (!first) return;
    const unread = due.find(({ id, files }) => files.length > 0 && !this.#contents.has(id));
    if (unread) {
      this.#prepare(this.#readAttachments(unread));
      return;
    }
    const here = assignment.transcript === this.#host.transcript();
    if (this.#run) {
      // Steers that follow a message which is still waiting for its own turn belong to that turn.
      if (here && session.isStreaming && due.every(({ steer }) => steer)) this.#join(this.#run, due);
    } else if (!session.isIdle) {
      // Pi has no event for the end of some things, such as a branch summary.
      this.#prepare(new Promise((resolve) => setTimeout(resolve, 100)));
    } else if (here) {
      this.#begin(first, due.slice(1));
    } else if (first.fresh) {
      this.#prepare(this.#host.switchTo(assignment.transcript));
    }
  }

  /** Pi has started a run, perhaps for a prompt typed in the pane. */
  runStarted(): void {
    this.#run ??= { turn: randomUUID(), deliveries: [], offset: this.#branch().length };
    this.advance();
  }

  runSettled(aborted: boolean, cause?: string): void {
    const run = this.#run;
    if (!run) return;
    this.#run = undefined;
    const branch = this.#branch();
    const whole = readTurn(branch.slice(run.offset));
    const unanswered: Outcome = aborted
      ? { state: "cancelled", error: "The turn was interrupted." }
      : { state: "failed", error: cause ?? whole.error ?? "The turn ended without a reply." };
    for (const id of run.deliveries) {
      const found = findDelivery(branch, id);
      // Pi drops a steer that it has not reached. It stays due, and must not linger in Pi's queue as well.
      if (!found && id !== run.turn) this.#host.session().agent.clearSteeringQueue();
      else if (found?.outcome) this.#report(run.turn, id, found.outcome);
      else this.#endUnanswered(run.turn, id, unanswered);
    }
    if (run.deliveries.length === 0) {
      this.#host.ended({ turn: run.turn, delivery: null, outcome: whole.outcome ?? unanswered });
    }
  }

  #begin(delivery: Delivery, steers: Delivery[]): void {
    const { id, giveUp } = delivery;
    const found = findDelivery(this.#branch(), id);
    const refusal = giveUp ?? (found ? undefined : this.#refusal(delivery));
    if (found?.outcome) {
      this.#report(id, id, found.outcome);
    } else if (refusal) {
      if (found?.begun) void this.#send(Entry.abandoned, ABANDONED_NOTE, { deliveries: [id] }, {});
      this.#endUnanswered(id, id, { state: "failed", error: refusal });
    } else if (!found) {
      this.#start(Entry.mail, this.#content(delivery), [id]);
    } else if (this.#repaired !== id) {
      this.#repaired = id;
      this.#prepare(this.#host.closeToolCalls(id));
    } else {
      const seen = steers.map((steer) => steer.id).filter((steer) => findDelivery(this.#branch(), steer));
      this.#start(Entry.resume, RESUME_PROMPT, [id, ...seen]);
    }
    this.advance();
  }

  #start(type: string, content: Content, deliveries: [string, ...string[]]): void {
    const run = { turn: deliveries[0], deliveries, offset: this.#branch().length };
    this.#run = run;
    this.#send(type, content, { deliveries: [...deliveries] }, { triggerTurn: true }).catch((error: unknown) => {
      // A run that fails while it is being prepared never settles.
      if (this.#run !== run) return;
      this.runSettled(false, messageOf(error));
      this.advance();
    });
  }

  #join(run: Run, steers: Delivery[]): void {
    for (const steer of steers) {
      const { id } = steer;
      const refusal = this.#refusal(steer);
      if (refusal) {
        this.#report(id, id, { state: "failed", error: refusal });
      } else if (!findDelivery(this.#branch(), id)) {
        run.deliveries.push(id);
        void this.#send(Entry.mail, this.#content(steer), { deliveries: [id], joins: true }, { deliverAs: "steer" });
      }
    }
  }

  #endUnanswered(turn: string, id: string, outcome: Outcome): void {
    const session = this.#host.session();
    const found = findDelivery(this.#branch(), id);
    if (found) {
      if (outcome.state === "failed" && !found.begun) {
        // The text itself may be what the provider refuses, and it would fail every later turn too.
        for (const entry of promptsFor(this.#branch(), id)) session.sessionManager.appendContextEdit(entry, null);
        session.refreshContext();
      }
      session.sessionManager.appendCustomEntry(Entry.ended, { deliveries: [id], outcome } satisfies EntryDetails);
    }
    this.#report(turn, id, outcome);
  }

  #report(turn: string, id: string, outcome: Outcome): void {
    this.#ended = [id, ...this.#ended.slice(0, REMEMBERED_ENDINGS + (this.#assignment?.deliveries.length ?? 0))];
    this.#contents.delete(id);
    this.#host.ended({ turn, delivery: id, outcome });
  }

  /** Holds deliveries back until `work` is over. */
  #prepare(work: Promise<unknown>): void {
    this.#preparing = true;
    void work.finally(() => {
      this.#preparing = false;
      this.advance();
    });
  }

  #send(
    customType: string,
    content: Content,
    details: EntryDetails,
    options: Parameters<AgentSession["sendCustomMessage"]>[1],
  ): Promise<void> {
    const display = customType === Entry.mail;
    return this.#host.session().sendCustomMessage({ customType, content, display, details }, options);
  }

  async #readAttachments(delivery: Delivery): Promise<void> {
    this.#contents.set(delivery.id, await this.#host.contentOf(delivery).catch((error) => new Error(messageOf(error))));
  }

  #content({ id, text }: Delivery): Content {
    const content = this.#contents.get(id);
    return content === undefined || content instanceof Error ? text : content;
  }

  #refusal({ id, text }: Delivery): string | undefined {
    const content = this.#contents.get(id);
    if (content instanceof Error) return content.message;
    const window = this.#host.session().model?.contextWindow;
    return window ? tooLargeFor(window, text) : undefined;
  }

  #branch() {
    return this.#host.session().sessionManager.getBranch();
  }
}
