import { describeFaults, type ModelFault, nextTry } from "../../policy/outage.ts";
import { cutText, StreamCount, type Streamed } from "../../policy/overrun.ts";
import { Repeats } from "../../policy/repeats.ts";
import { mayChange } from "../../policy/tools.ts";
import type { Activity, Outcome } from "../../protocol/lane-methods.ts";
import { messageOf } from "../../system/failure.ts";
import type { Meter } from "../meter.ts";
import {
  AFTER_PASS,
  ASK_FOR_REPLY,
  LAST_ROUND,
  MOST_PASS_ROUNDS,
  REPEAT_WARNING,
  stoppedAt,
  type TurnLimit,
} from "../prompts.ts";
import type { Storage } from "../storage.ts";
import type { KeyedCall } from "../toolbox/toolbox.ts";
import type { Waiting } from "../waiting.ts";
import type { Agent, Entry, Prompt } from "./agent.ts";
import type { Conversation, Draft } from "./conversation.ts";
import { Exchange, type Stop } from "./exchange.ts";
import type { Request } from "./history.ts";
import type { MemoryPass } from "./memory-pass.ts";
import type { HostedSettings } from "./settings.ts";

const TRY_AGAIN: Draft = {
  kind: "note",
  text: "The connection to the model failed for a while. Carry on from where you stopped, and give your reply.",
};
const INTERRUPTED = { state: "cancelled", error: "The turn was interrupted." } as const;

/** An agent writes a prompt more than once. */
const sizeOf = ({ text, images }: Prompt): number =>
  3 * images.reduce((bytes, { data }) => bytes + data.length, Buffer.byteLength(text));

/** The lane around a turn. */
export interface Surroundings {
  settings: HostedSettings;
  agent(): Agent;
  conversation(): Conversation;
  meter: Meter;
  storage: Storage;
  waiting: Waiting;
  memory: MemoryPass;
  activity: Activity;
  show(change: Partial<Activity>): void;
  /** For the timeline. */
  note(detail: string): void;
  /** Nobody is there to wait out an outage. */
  impatient: boolean;
}

interface TurnHost extends Surroundings {
  /** What has reached the agent's transcript, if that can be told. */
  written(): Agent["written"];
}

/** One request seen through to its outcome. That takes several exchanges after an outage, a memory pass or a late steer. */
export class Turn {
  /** The delivery that it serves, or an id of our own making. */
  readonly id: string;
  exchange: Exchange | undefined;
  /** Once it is set, every tool is refused. */
  limit: TurnLimit | undefined;
  /** The transcript lacks what the turn has to stand on, so it must be read again, as after a crash. */
  unwritten = false;
  /** The agent did not stop when it was told to. */
  stuck = false;
  readonly #lane: TurnHost;
  readonly #steers: () => Promise<Draft | undefined>;
  readonly #cancelled = new AbortController();
  readonly signal = this.#cancelled.signal;
  /** The request before this one, unless this one is taken up again. */
  readonly #earlier: Request | undefined;
  readonly #repeats: Repeats;
  /** The deliveries' prompts that have not been seen in the transcript yet. */
  readonly #unconfirmed: string[] = [];
  #response: StreamCount | undefined;
  #askedForReply = false;
  #rounds: number;
  #outage: { round: number; deadline: number } | undefined;

  /** `steers` gives the next steer that is due, each only once. */
  constructor(id: string, lane: TurnHost, resumed: Request | undefined, steers: () => Promise<Draft | undefined>) {
    this.id = id;
    this.#lane = lane;
    this.#steers = steers;
    this.#earlier = resumed ? undefined : lane.conversation().latest;
    this.#repeats = new Repeats(lane.settings.maxRepeatedCalls);
    this.#rounds = resumed?.rounds ?? 0;
  }

  /** Unset until its prompt is in the conversation, and for a memory pass that follows a reply. */
  get request(): Request | undefined {
    const { latest } = this.#lane.conversation();
    return latest === this.#earlier ? undefined : latest;
  }

  /** With no `first`, the agent has begun by itself. There is no outcome if the turn is `unwritten`. */
  async run(first: Draft | undefined): Promise<Outcome | undefined> {
    for (let draft = first; ; ) {
      const stop = await this.#exchange(draft);
      this.unwritten = stop.type === "unwritten" || (stop.type === "answered" && !(await this.#isWritten([])));
      if (this.unwritten) return this.signal.aborted ? INTERRUPTED : undefined;
      const next = await this.#after(stop, draft);
      if ("state" in next) return next;
      draft = next;
    }
  }

  cancel(): void {
    this.exchange?.stop({ type: "interrupted" });
    this.#cancelled.abort();
  }

  retryNow(): void {
    if (this.#lane.activity.outage) this.exchange?.stop({ type: "retry" });
  }

  /** The model has sent something. */
  alive(): void {
    this.exchange?.expectLife();
    if (this.#lane.activity.outage && this.exchange) this.#lane.show({ outage: null });
  }

  /** Told of each entry before the conversation is. */
  entering(entry: Entry): void {
    const { journal, openCalls } = this.#lane.conversation();
    const call = entry.type === "result" && openCalls.get(entry.id);
    if (call) this.#repeats.answered({ ...call, result: entry.text });
    else if (entry.type === "call") this.#repeats.called(performance.now());
    else if (entry.type === "prompt" && Object(journal.purposes.get(entry.id)).delivery)
      this.#unconfirmed.push(entry.id);
  }

  /** False once the response has run past a limit. */
  streamed(kind: Streamed, piece: string): boolean {
    const { agent, meter, settings, note } = this.#lane;
    if (this.exchange?.signal.aborted) return false;
    this.#response ??= new StreamCount(settings.maxTokens, meter.affordable);
    const by = this.#response.add(kind, piece);
    if (!by) return true;
    note(cutText(agent().billing.model, by));
    // The next exchange waits for the budget.
    this.exchange?.stop(by === "budget" ? { type: "retry" } : { type: "tooLong", text: this.#response.text });
    return false;
  }

  responseEnded(): void {
    this.#response = undefined;
  }

  /** A call that changes anything must be on record first, or a crash would have it made again. */
  async mayRun(call: KeyedCall, exchange: Exchange): Promise<boolean> {
    if (!mayChange(call) || !(await this.#hasRoom(0))) return !exchange.signal.aborted;
    if (!(await this.#isWritten([call.id]))) exchange.stop({ type: "unwritten" });
    return !exchange.signal.aborted;
  }

  retrying(fault: ModelFault): void {
    const { retryAt: until = Date.now() } = fault;
    if (!fault.passing || until >= this.#currentOutage().deadline) {
      this.exchange?.stop({ type: "failed", fault });
      return;
    }
    this.exchange?.expectLife(until - Date.now());
    this.#lane.show({ outage: { until, cause: describeFaults([fault]) } });
  }

  async roundEnded({ signal }: Exchange): Promise<void> {
    const { agent, conversation, memory, settings, show } = this.#lane;
    const steer = async (draft: Draft) => {
      const prompt = signal.aborted ? undefined : conversation().prepare(draft);
      if (prompt && (await this.#hasRoom(sizeOf(prompt)))) await agent().steer(prompt);
    };
    const repeats = this.#repeats.roundEnded(performance.now());
    this.#outage = undefined;
    show({ doing: null, progressOn: this.id });
    const { pass } = conversation();
    if (pass ? pass.rounds >= MOST_PASS_ROUNDS : this.limit) return this.exchange?.stop({ type: "limit" });
    if (!(await this.permit()) || pass) return;
    if (++this.#rounds >= settings.maxToolIterations) this.limit = "maxToolIterations";
    else if (repeats === "stop") this.limit = "maxRepeatedCalls";
    if (this.limit) return steer({ kind: "note", text: LAST_ROUND[this.limit] });
    const passPrompt = await memory.begin();
    if (passPrompt) return steer(passPrompt);
    if (repeats === "warn") await steer({ kind: "note", text: REPEAT_WARNING });
    for (let draft = await this.#steers(); draft; draft = await this.#steers()) await steer(draft);
  }

  /** Waits for the budget and the disk. If the model may not be called after all, the exchange is stopped. */
  async permit(): Promise<boolean> {
    const { exchange } = this;
    const { agent, meter } = this.#lane;
    const refusal = await meter.permit(agent().billing, exchange?.signal ?? this.signal);
    if (refusal) exchange?.stop(this.#failure(`No model was called, since ${refusal}.`));
    return !refusal && this.#hasRoom(0);
  }

  /** Waits for the disk. If nobody can, the exchange is stopped. */
  async #hasRoom(bytes: number): Promise<boolean> {
    const { signal } = this.exchange ?? this;
    const problem = await this.#lane.storage.room(bytes, signal);
    if (problem) this.exchange?.stop(this.#failure(problem));
    return !problem && !signal.aborted;
  }

  async #isWritten(calls: string[]): Promise<boolean> {
    const ids = [...this.#unconfirmed.splice(0), ...calls];
    return ids.length === 0 || ((await this.#lane.written()?.has(ids, this.signal)) ?? true);
  }

  async #exchange(draft: Draft | undefined): Promise<Stop> {
    const { agent, conversation, meter, settings, show, storage } = this.#lane;
    const refusal = draft && (await meter.permit(agent().billing, this.signal));
    if (refusal) return this.#failure(`No model was called, since ${refusal}.`);
    if (this.signal.aborted) return { type: "interrupted" };
    const prompt = draft && conversation().prepare(draft);
    const problem = prompt && (await storage.room(sizeOf(prompt), this.signal));
    if (problem) return this.#failure(`No model was called. ${problem}`);
    if (this.signal.aborted) return { type: "interrupted" };
    this.#response = undefined;
    const exchange = new Exchange(agent(), settings.stallTimeout * 1000);
    this.exchange = exchange;
    if (prompt) exchange.hold(agent().start(prompt)).catch((error) => exchange.ended(this.#failure(messageOf(error))));
    const stop = await exchange.stopped;
    this.exchange = undefined;
    show({ outage: null, doing: null });
    return stop;
  }

  /** The outcome, or what to send next. */
  async #after(stop: Stop, sent: Draft | undefined): Promise<Outcome | Draft> {
    const { memory, settings } = this.#lane;
    const again = sent?.kind === "request" && !this.request ? sent : TRY_AGAIN;
    this.stuck = stop.type === "stuck";
    if (stop.type === "answered") return this.#afterAnswer();
    if (stop.type === "interrupted" || this.stuck || this.signal.aborted) {
      if (this.#lane.conversation().pass) memory.giveUp("interrupted");
      return INTERRUPTED;
    }
    if (stop.type === "retry") return again;
    if (stop.type === "limit") {
      if (this.#lane.conversation().pass && memory.giveUp("failed: it took too many rounds"))
        return this.#afterAnswer();
      return this.#done(stoppedAt(this.limit ?? "maxToolIterations"));
    }
    if (stop.type === "tooLong") {
      if (this.#lane.conversation().pass && memory.giveUp("failed: it ran past maxTokens")) return this.#afterAnswer();
      return this.#done(stop.text.toWellFormed(), "maxTokens");
    }
    const stalled = `it sent nothing for the stallTimeout of ${settings.stallTimeout} s`;
    const { fault } = stop.type === "failed" ? stop : this.#failure(stalled, true);
    const error = await this.#waitOut(fault);
    if (error === undefined) return again;
    // The context may have overflowed while compaction waited for the pass.
    if (memory.giveUp(`failed: ${error}`) && !fault.passing && this.request) return again;
    return { state: "failed", error };
  }

  async #afterAnswer(): Promise<Outcome | Draft> {
    const { request } = this;
    this.#outage = undefined;
    if (!request) return this.#done("");
    if (!request.reply) return { kind: "note", text: AFTER_PASS };
    const late = !this.signal.aborted && !this.limit && (await this.#steers());
    if (late) return late;
    if (request.reply.text.trim() !== "") return this.#done(request.reply.text);
    if (this.limit) return this.#done(stoppedAt(this.limit));
    // Models often fall silent after a tool, and answer when they are asked to.
    if (request.rounds > 0 && !this.#askedForReply && !this.#lane.agent().retriesEmptyReply) {
      this.#askedForReply = true;
      return { kind: "note", text: ASK_FOR_REPLY };
    }
    return { state: "failed", error: describeFaults([this.#failure("its reply was empty").fault]) };
  }

  /** Gives the error if waiting can't help. */
  async #waitOut(fault: ModelFault): Promise<string | undefined> {
    const { waiting, show } = this.#lane;
    const outage = this.#currentOutage();
    const cause = describeFaults([fault]);
    const until = nextTry({ faults: [fault], ...outage }, Date.now(), Math.random());
    if (until === undefined) return fault.passing && outage.round > 0 ? `${cause} (still, after outageTimeout)` : cause;
    outage.round++;
    show({ outage: { until, cause } });
    await waiting.prepare(this.signal)(until - Date.now());
    show({ outage: null });
    return undefined;
  }

  #currentOutage() {
    const { impatient, settings } = this.#lane;
    this.#outage ??= { round: 0, deadline: Date.now() + (impatient ? 0 : settings.outageTimeout * 1000) };
    return this.#outage;
  }

  #done(reply: string, cutOffBy = this.limit ?? this.request?.reply?.cutOffBy ?? null): Outcome {
    return { state: "done", reply, cutOffBy, cached: false, toolsUsed: [...(this.request?.toolsUsed ?? [])] };
  }

  #failure(cause: string, passing = false) {
    return { type: "failed", fault: { model: this.#lane.activity.model ?? "the model", cause, passing } } as const;
  }
}
