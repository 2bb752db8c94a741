import { randomUUID } from "node:crypto";
import type { Assignment, Delivery, LaneParams, Outcome } from "../../protocol/lane-methods.ts";
import { Failure } from "../../system/failure.ts";
import { MOST_RESUMES } from "../prompts.ts";
import type { Draft } from "./conversation.ts";
import type { Drafts } from "./drafts.ts";
import type { Request } from "./history.ts";
import { type Surroundings, Turn } from "./turn.ts";

export interface TurnsHost extends Surroundings {
  drafts: Drafts;
  closing(): boolean;
  /** `id` is the agent's name for it, if we may not know that yet. */
  open(transcript: string, id?: string): Promise<void>;
  ended(report: LaneParams<"lane.turnEnded">): void;
  /** There is nothing more to do. */
  rested(): void;
  /** The lane can't go on, and must be restarted. */
  crash(cause: unknown): void;
}

/**
 * Makes the agent's conversation match the supervisor's assignment. Each delivery is looked up in the conversation
 * before anything is done with it, so the same assignment may arrive any number of times, in any process.
 */
export class Turns {
  current: Turn | undefined;
  /** What a person has entered in our own pane, and the model has yet to get. */
  readonly typed: string[] = [];
  readonly #host: TurnsHost;
  #assignment: Assignment | undefined;
  /** Those that this process has reported. An assignment that was already on its way may still list them. */
  #reported = new Set<string>();
  /** The delivery that the current turn began with. */
  #serving: string | undefined;
  #working = false;
  /** Turns in a row that were missing from the transcript. */
  #rereads = 0;
  #nextConversation: Parameters<TurnsHost["open"]> | undefined;

  constructor(host: TurnsHost) {
    this.#host = host;
  }

  get idle(): boolean {
    return !this.#working && !this.current;
  }

  /** With none, nothing starts until the supervisor has assigned again. */
  assign(assignment: Assignment | undefined): void {
    this.#assignment = assignment;
    const listed = new Set(assignment?.deliveries.map(({ id }) => id));
    if (assignment) this.#reported = new Set([...this.#reported].filter((id) => listed.has(id)));
    if (this.#serving !== undefined && !listed.has(this.#serving)) this.current?.cancel();
    this.advance();
  }

  /** For a prompt from our own pane. It steers the running turn, or else begins one. */
  say(text: string): void {
    this.typed.push(text);
    this.advance();
  }

  /** Cancels the running turn and goes to another conversation. The supervisor assigns again once it has recorded that. */
  switchTo(transcript: string, id?: string): void {
    this.#nextConversation = [transcript, id];
    this.current?.cancel();
    this.assign(undefined);
  }

  /** Starts whatever can start now. */
  advance(): void {
    if (!this.idle || this.#host.closing()) return;
    const work = this.#next();
    if (!work) {
      this.#host.show({ busy: false, doing: null, progressOn: null });
      this.#host.rested();
      return;
    }
    this.#working = true;
    work().then(() => {
      this.#working = false;
      this.advance();
    }, this.#host.crash);
  }

  /** The agent has begun a turn by itself. */
  adopt(): void {
    if (this.current) return;
    // A request that a crash left unfinished is taken to go on, since the prompt that follows joins it.
    const { unfinished } = this.#host.conversation();
    this.#run(randomUUID(), unfinished, undefined).then(() => this.advance(), this.#host.crash);
  }

  #next(): (() => Promise<unknown>) | undefined {
    const { conversation, drafts, memory } = this.#host;
    const wanted = this.#nextConversation;
    this.#nextConversation = undefined;
    if (wanted) return () => this.#host.open(...wanted);
    if (!this.#assignment) return undefined;
    const { transcript, unfinished, pass } = conversation();
    const [first] = this.#due();
    if (this.#assignment.transcript !== transcript) {
      const fresh = this.#assignment.transcript;
      return first?.fresh ? async () => this.switchTo(fresh) : undefined;
    }
    if (unfinished) return () => this.#takeUp(unfinished);
    if (pass && pass.resumes >= MOST_RESUMES) return async () => memory.giveUp("failed: the lane kept dying in it");
    if (pass) return () => this.#run(randomUUID(), undefined, () => drafts.resumption());
    if (memory.due) return () => this.#run(randomUUID(), undefined, () => memory.begin());
    if (first) return () => this.#deliver(first);
    const text = this.typed.shift();
    return text === undefined
      ? undefined
      : () => this.#run(randomUUID(), undefined, () => drafts.opening({ text }), true);
  }

  async #deliver(delivery: Delivery): Promise<void> {
    const { id, giveUp } = delivery;
    const conversation = this.#host.conversation();
    const seen = conversation.requestOf(id);
    const outcome = conversation.journal.endings.get(id) ?? (seen && conversation.outcomeOf(seen));
    if (outcome) return this.#report(seen?.deliveries[0] ?? id, id, outcome);
    if (giveUp) return this.#report(id, id, { state: "failed", error: giveUp });
    const { drafts } = this.#host;
    await this.#run(id, undefined, async () => drafts.opening(await drafts.contentOf(delivery), id));
  }

  /** For a request that a crash left unfinished. */
  async #takeUp(left: Request): Promise<void> {
    const assigned = this.#due().find(({ id }) => left.deliveries.includes(id));
    const turn = assigned?.id ?? left.prompts[0];
    if (assigned?.giveUp) {
      this.#finish(turn, left, { state: "failed", error: assigned.giveUp });
    } else if (!assigned && !left.typed) {
      this.#host.conversation().end(left, { state: "cancelled", error: "It was cancelled." });
    } else if (!assigned && left.resumes >= MOST_RESUMES) {
      this.#finish(turn, left, { state: "failed", error: "The lane kept dying in this turn." });
    } else {
      await this.#run(turn, left, () => this.#host.drafts.resumption());
    }
  }

  /** `opening` gives the first prompt, or nothing if there is none to send after all. */
  async #run(id: string, resumed?: Request, opening?: () => Promise<Draft | undefined>, typed = false): Promise<void> {
    const offered = new Set<string>([id]);
    // A later version of the agent may write in a form that we don't know, and must not be asked again for ever.
    const written = () => (this.#rereads < MOST_RESUMES ? this.#host.agent().written : undefined);
    const turn: Turn = new Turn(id, { ...this.#host, written }, resumed, () => this.#nextSteer(offered));
    this.current = turn;
    this.#serving = this.#due().find((delivery) => delivery.id === id)?.id;
    this.#host.show({ busy: true });
    const outcome = await (opening ? opening().then((draft) => draft && turn.run(draft)) : turn.run(undefined)).catch(
      (error): Outcome => {
        if (error instanceof Failure) return { state: "failed", error: error.message };
        throw error;
      },
    );
    // Unless the turn was cancelled, the next process resumes it.
    const cutOff = this.#host.closing() || (turn.stuck && !turn.signal.aborted);
    if (outcome && !cutOff && (turn.request || this.#serving || typed))
      this.#finish(id, turn.request, outcome, this.#serving);
    this.current = this.#serving = undefined;
    this.#rereads = turn.unwritten ? this.#rereads + 1 : 0;
    if (turn.unwritten) this.#nextConversation ??= [this.#host.conversation().transcript];
    if (turn.stuck) this.#host.crash("The agent did not stop when it was interrupted.");
  }

  /** Until the model is about to get it, a steer stays with us, where it can still be cancelled. */
  async #nextSteer(offered: Set<string>): Promise<Draft | undefined> {
    const conversation = this.#host.conversation();
    const due = this.#due().filter(({ id }) => !offered.has(id) && !conversation.requestOf(id));
    // Steers that follow a message which is still waiting for its own turn belong to that turn.
    const ours = this.#assignment?.transcript === conversation.transcript && due.every(({ steer }) => steer);
    for (const delivery of ours ? due : []) {
      offered.add(delivery.id);
      try {
        return { kind: "steer", delivery: delivery.id, ...(await this.#host.drafts.contentOf(delivery)) };
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        this.#report(delivery.id, delivery.id, { state: "failed", error: error.message });
      }
    }
    const text = this.typed.shift();
    return text === undefined ? undefined : { kind: "steer", text };
  }

  #finish(turn: string, request: Request | undefined, outcome: Outcome, serving?: string): void {
    this.#host.conversation().end(request, outcome, serving);
    const deliveries = new Set([serving ?? [], request?.deliveries ?? []].flat());
    for (const delivery of deliveries) this.#report(turn, delivery, outcome);
    if (deliveries.size === 0) this.#host.ended({ turn, delivery: null, outcome });
  }

  #report(turn: string, delivery: string, outcome: Outcome): void {
    this.#reported.add(delivery);
    this.#host.ended({ turn, delivery, outcome });
  }

  #due(): Delivery[] {
    return this.#assignment?.deliveries.filter(({ id }) => !this.#reported.has(id)) ?? [];
  }
}
