import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import type { Assignment, Delivery, LaneParams, Outcome } from "../../../protocol/lane-methods.ts";
import { Failure, messageOf } from "../../../system/failure.ts";
import type { Content, Contents } from "../../contents.ts";
import { MOST_RESUMES, RESUME_PASS, RESUME_PROMPT } from "../../prompts.ts";
import {
  assistantOf,
  Entry,
  type EntryDetails,
  findDelivery,
  indexOfDelivery,
  openPass,
  readTurn,
  unfinishedTurn,
} from "../transcript.ts";
import { recordEnding, recordTypedEnding } from "./endings.ts";
import { shedPast } from "./shedding.ts";
import { type TurnFacts, turnFacts } from "./turn-facts.ts";

const REMEMBERED_ENDINGS = 100;

/** The lane around the turns. */
export interface TurnsHost {
  session(): AgentSession;
  transcript(): string;
  /** False while a dialog is open or the conversation is being replaced. */
  accepting(): boolean;
  /** False while entries wait for the disk. */
  isStored(): boolean;
  switchTo(transcript: string): Promise<void>;
  /** Gives a result to each tool call that a crash left without one. */
  closeToolCalls(turn: string): Promise<void>;
  abort(): void;
  ended(report: LaneParams<"lane.turnEnded">): void;
}

interface Run {
  /** The delivery that started it, or a new id for a prompt from the pane. */
  turn: string;
  /** All that have been handed to Pi in it. */
  deliveries: string[];
  /** Where its turn begins in the branch. A resumed turn began before its run did. */
  offset: number;
  /** It only finishes a memory pass, and has no outcome. */
  silent?: true;
}

/**
 * Makes Pi's conversation match the supervisor's assignment. Each delivery is looked up in the transcript before
 * anything is done with it, so the same assignment may arrive any number of times, in any process.
 */
export class Turns {
  readonly #host: TurnsHost;
  readonly #contents: Contents;
  #assignment: Assignment | undefined;
  #run: Run | undefined;
  /** The transcript in which Pi last began a run. */
  #lastRunIn: string | undefined;
  #preparing = false;
  /** Whether what the previous process left unfinished has been dealt with. */
  #tidied = false;
  /** An assignment that was already on its way may still list these. */
  #ended: string[] = [];

  constructor(host: TurnsHost, contents: Contents) {
    this.#host = host;
    this.#contents = contents;
  }

  get current(): string | undefined {
    return this.#run?.turn;
  }

  facts(): TurnFacts | undefined {
    return this.#run && turnFacts(this.#branch(), this.#run.offset);
  }

  assign(assignment: Assignment): void {
    this.#assignment = assignment;
    const run = this.#run;
    const cancelled = run?.deliveries.includes(run.turn) && !assignment.deliveries.some(({ id }) => id === run.turn);
    if (cancelled) this.#host.abort();
    this.advance();
  }

  /** The conversation is being replaced. The supervisor assigns again once it has recorded the new one. */
  forgetAssignment(): void {
    this.#assignment = undefined;
  }

  /** Starts whatever can start now. Call it whenever Pi may have become free. */
  advance(): void {
    const assignment = this.#assignment;
    if (!assignment || this.#preparing || !this.#host.accepting()) return;
    this.#shed(assignment);
    const [first, ...others] = this.#due();
    const unloaded = this.#due().find((delivery) => this.#contents.needsLoading(delivery));
    if (unloaded) this.#prepare(this.#contents.load(unloaded));
    else if (this.#run || (!first && this.#tidied)) return;
    // Pi has no event for the end of some things, such as a branch summary.
    else if (!this.#host.session().isIdle) this.#prepare(pause(100));
    else if (assignment.transcript !== this.#host.transcript()) {
      if (first?.fresh) this.#prepare(this.#host.switchTo(assignment.transcript));
    } else if (!this.#tidied) this.#tidy();
    else if (first) this.#begin(first, others);
  }

  /** Pi has started a run, perhaps for a prompt typed in the pane. */
  runStarted(): void {
    this.#lastRunIn = this.#host.transcript();
    this.#tidied = true;
    this.#run ??= { turn: randomUUID(), deliveries: [], offset: this.#branch().length };
    this.steer();
  }

  /** Call it just before Pi looks for steers. Until then they stay with us, where they can still be cancelled. */
  steer(): void {
    const [run, due] = [this.#run, this.#due()];
    // Steers that follow a message which is still waiting for its own turn belong to that turn.
    if (!run || this.#assignment?.transcript !== this.#host.transcript() || !due.every(({ steer }) => steer)) return;
    for (const steer of due) {
      if (this.#contents.needsLoading(steer)) return;
      const content = this.#contentOf(steer);
      if (content instanceof Failure) {
        this.#report(steer.id, steer.id, { state: "failed", error: content.message });
      } else if (!findDelivery(this.#branch(), steer.id)) {
        run.deliveries.push(steer.id);
        void this.#send(Entry.mail, content, { deliveries: [steer.id], joins: true }, { deliverAs: "steer" });
      }
    }
  }

  runSettled(aborted: boolean, cause?: string): void {
    const run = this.#run;
    this.#run = undefined;
    if (!run || run.silent) return;
    const [session, branch] = [this.#host.session(), this.#branch()];
    const whole = readTurn(branch.slice(run.offset));
    // A memory pass is no part of the turn, but its failure ends the turn too.
    const error = cause ?? whole.error ?? assistantOf(branch.slice(run.offset).findLast(assistantOf))?.errorMessage;
    const unanswered = aborted
      ? ({ state: "cancelled", error: "The turn was interrupted." } as const)
      : ({ state: "failed", error: error ?? "The turn ended without a reply." } as const);
    for (const id of run.deliveries) {
      const found = findDelivery(branch, id);
      if (!found && id !== run.turn) {
        // Pi drops a steer that it has not reached. It stays due, and must not linger in Pi's queue as well.
        session.agent.clearSteeringQueue();
        continue;
      }
      if (!found?.outcome) recordEnding(session, id, unanswered);
      this.#report(run.turn, id, found?.outcome ?? unanswered);
    }
    if (!whole.outcome && unfinishedTurn(this.#branch())) recordTypedEnding(session, unanswered);
    if (run.deliveries.length === 0) {
      this.#host.ended({ turn: run.turn, delivery: null, outcome: whole.outcome ?? unanswered });
    }
  }

  /** Only an assignment tells which deliveries the supervisor has yet to store the endings of. */
  #shed({ transcript, deliveries }: Assignment): void {
    const session = this.#host.session();
    if (this.#run || !this.#tidied || !session.isIdle || transcript !== this.#host.transcript()) return;
    // A person who has resumed a whole conversation may only want to look back through it.
    if (deliveries.length === 0 && this.#lastRunIn !== transcript) return;
    const assigned = deliveries.map(({ id }) => id);
    if (this.#host.isStored()) shedPast(session, assigned);
  }

  /** Takes up a turn that a crash left unfinished, unless `#begin` will, because its message is still assigned. */
  #tidy(): void {
    this.#tidied = true;
    const session = this.#host.session();
    const left = unfinishedTurn(this.#branch());
    const assigned = left?.deliveries.find((id) => this.#due().some((delivery) => delivery.id === id));
    const turn = assigned ?? randomUUID();
    const pass = openPass(this.#branch());
    if (!left && pass && pass.resumes < MOST_RESUMES)
      this.#resume({ turn, deliveries: [], offset: this.#branch().length, silent: true });
    else if (!left) this.advance();
    else if (assigned) this.#prepare(this.#host.closeToolCalls(turn));
    else if (!left.typed) {
      for (const id of left.deliveries) recordEnding(session, id, { state: "cancelled", error: "It was cancelled." });
      this.advance();
    } else if (left.resumes >= MOST_RESUMES) {
      const outcome = { state: "failed", error: "The lane kept dying in this turn." } as const;
      recordTypedEnding(session, outcome);
      this.#host.ended({ turn, delivery: null, outcome });
      this.advance();
    } else {
      this.#resume({ turn, deliveries: [], offset: left.offset });
    }
  }

  /** For a turn that has no message. A prompt that the person types meanwhile takes its place. */
  #resume(run: Run): void {
    const start = () => this.#run ?? this.#start(run, Entry.resume, this.#resumePrompt());
    this.#prepare(this.#host.closeToolCalls(run.turn).then(start));
  }

  #resumePrompt(): string {
    return openPass(this.#branch()) ? RESUME_PASS : RESUME_PROMPT;
  }

  #begin(delivery: Delivery, steers: Delivery[]): void {
    const { id, giveUp } = delivery;
    const branch = this.#branch();
    const found = findDelivery(branch, id);
    const content = giveUp ? new Failure(giveUp) : found ? this.#resumePrompt() : this.#contentOf(delivery);
    if (found?.outcome) {
      this.#report(id, id, found.outcome);
    } else if (content instanceof Failure) {
      const outcome = { state: "failed", error: content.message } as const;
      recordEnding(this.#host.session(), id, outcome);
      this.#report(id, id, outcome);
    } else if (found) {
      const seen = steers.map((steer) => steer.id).filter((steer) => findDelivery(branch, steer));
      this.#start({ turn: id, deliveries: [id, ...seen], offset: indexOfDelivery(branch, id) }, Entry.resume, content);
    } else {
      this.#start({ turn: id, deliveries: [id], offset: branch.length }, Entry.mail, content);
    }
    this.advance();
  }

  #start(run: Run, type: string, content: Content): void {
    this.#run = run;
    this.#send(type, content, { deliveries: [...run.deliveries] }, { triggerTurn: true }).catch((error: unknown) => {
      // A run that fails while it is being prepared never settles.
      if (this.#run !== run) return;
      this.runSettled(false, messageOf(error));
      this.advance();
    });
  }

  #report(turn: string, id: string, outcome: Outcome): void {
    this.#ended = [id, ...this.#ended.slice(0, REMEMBERED_ENDINGS + (this.#assignment?.deliveries.length ?? 0))];
    this.#contents.forget(id);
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

  #due(): Delivery[] {
    const taken = (id: string) => this.#ended.includes(id) || this.#run?.deliveries.includes(id);
    return this.#assignment?.deliveries.filter(({ id }) => !taken(id)) ?? [];
  }

  #contentOf(delivery: Delivery): Content | Failure {
    return this.#contents.of(delivery, this.#host.session().model?.contextWindow);
  }

  #branch() {
    return this.#host.session().sessionManager.getBranch();
  }
}
