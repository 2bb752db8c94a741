// Where a conversation stands. It is built from the same entries after a crash as while they happen.
import type { Outcome } from "../../protocol/lane-methods.ts";
import type { KeyedCall } from "../toolbox/toolbox.ts";
import type { Entry } from "./agent.ts";
import type { Journal, Purpose } from "./journal.ts";

/** A request, and all that has followed from it. */
export interface Request {
  /** Its own prompt's id, and then those of the prompts that joined it. */
  prompts: [string, ...string[]];
  deliveries: string[];
  typed: boolean;
  toolsUsed: Set<string>;
  rounds: number;
  resumes: number;
  /** Whether the model has produced anything for it. */
  begun: boolean;
  reply: Extract<Entry, { type: "reply" }> | undefined;
}

export interface Pass {
  prompt: string;
  rounds: number;
  resumes: number;
}

export class History {
  latest: Request | undefined;
  /** Whether this cycle, since the last compaction, has had its memory pass. */
  passHasRun = false;
  compactions = 0;
  /** The calls since the last prompt that have no result. */
  readonly openCalls = new Map<string, KeyedCall>();
  readonly #journal: Pick<Journal, "purposes" | "endings">;
  readonly #byDelivery = new Map<string, Request>();
  #pass: Pass | undefined;

  constructor(journal: Pick<Journal, "purposes" | "endings">) {
    this.#journal = journal;
  }

  /** The memory pass that has begun and not ended. */
  get pass(): Pass | undefined {
    return this.#pass && !this.#journal.endings.has(this.#pass.prompt) ? this.#pass : undefined;
  }

  /** The latest request, if it has neither a reply nor a recorded ending. */
  get unfinished(): Request | undefined {
    return this.latest && !this.outcomeOf(this.latest) ? this.latest : undefined;
  }

  /** Nothing if the conversation has never seen the delivery. */
  requestOf(delivery: string): Request | undefined {
    return this.#byDelivery.get(delivery);
  }

  outcomeOf({ prompts, reply, toolsUsed }: Request): Outcome | undefined {
    // Saying nothing is no answer.
    const answered = reply?.text.trim() && {
      reply: reply.text,
      cutOffBy: reply.cutOffBy,
      cached: false,
      toolsUsed: [...toolsUsed],
    };
    return this.#journal.endings.get(prompts[0]) ?? (answered ? { state: "done", ...answered } : undefined);
  }

  /** Gives whether a person should see the entry. */
  add(entry: Entry): boolean {
    if (entry.type === "prompt") return this.#addPrompt(entry.id);
    if (entry.type === "compaction") {
      this.compactions++;
      this.passHasRun = false;
    }
    const pass = this.#pass;
    const request = pass ? undefined : this.latest;
    if (request) request.begun = true;
    if (entry.type === "call") {
      const counted = pass ?? request;
      if (counted && this.openCalls.size === 0) counted.rounds++;
      this.openCalls.set(entry.id, entry);
      request?.toolsUsed.add(entry.name);
    } else if (entry.type === "result") {
      this.openCalls.delete(entry.id);
    } else if (entry.type === "reply") {
      this.#pass = undefined;
      if (request) request.reply = entry;
    }
    return !pass || entry.type !== "reply";
  }

  #addPrompt(id: string): boolean {
    // We did not send it, so a person typed it in the agent's own screen.
    const purpose: Purpose = this.#journal.purposes.get(id) ?? { kind: this.unfinished ? "steer" : "request" };
    this.openCalls.clear();
    if (purpose.kind === "pass") {
      this.#pass = { prompt: id, rounds: 0, resumes: 0 };
      this.passHasRun = true;
      return false;
    }
    this.#pass = purpose.kind === "resume" || purpose.kind === "note" ? this.pass : undefined;
    if (purpose.kind !== "request" && purpose.kind !== "steer") {
      const resumed = this.#pass ?? this.latest;
      if (resumed && purpose.kind === "resume") resumed.resumes++;
      return false;
    }
    const { kind, delivery } = purpose;
    if (kind === "steer" && this.latest) {
      this.latest.prompts.push(id);
      this.latest.reply = undefined;
    } else {
      const untouched = { toolsUsed: new Set<string>(), rounds: 0, resumes: 0, begun: false, reply: undefined };
      this.latest = { prompts: [id], deliveries: [], typed: delivery === undefined, ...untouched };
    }
    if (delivery !== undefined) {
      this.latest.deliveries.push(delivery);
      this.#byDelivery.set(delivery, this.latest);
    }
    return true;
  }
}
