import { randomUUID } from "node:crypto";
import type { Outcome } from "../../protocol/lane-methods.ts";
import type { Storage } from "../storage.ts";
import type { Entry, Opened, Prompt } from "./agent.ts";
import { History, type Request } from "./history.ts";
import type { Journal, Purpose } from "./journal.ts";

/** A prompt that has yet to be sent. */
export type Draft = Purpose & { text: string; images?: Prompt["images"] };

/** The open conversation: the agent's transcript, read together with our journal of it. */
export class Conversation extends History {
  readonly transcript: string;
  readonly journal: Journal;
  readonly #storage: Storage;

  constructor(transcript: string, journal: Journal, storage: Storage) {
    super(journal);
    this.#storage = storage;
    this.transcript = transcript;
    this.journal = journal;
  }

  /** Takes in what the agent has, and gives the part that a person should see. */
  load({ id, entries }: Opened): Entry[] {
    if (id !== this.journal.id) this.journal.write({ type: "opened", id }, this.#storage);
    return entries.filter((entry) => this.add(entry));
  }

  /** Gives the number of lines that have been lost and not yet told of. */
  newlyLost({ torn = 0 }: Opened): number {
    const [lines, told] = [torn + this.journal.torn, this.journal.tornAndTold];
    if (lines !== told) this.journal.write({ type: "torn", lines }, this.#storage);
    return Math.max(0, lines - told);
  }

  /** The prompt is known by its id from now on, whether or not it reaches the transcript. */
  prepare({ text, images = [], ...purpose }: Draft): Prompt {
    const id = randomUUID();
    this.journal.write({ type: "prompt", id, purpose }, this.#storage);
    return { id, text, images };
  }

  /** `delivery` may be one that the conversation never saw. */
  end(request: Request | undefined, outcome: Outcome, delivery?: string): void {
    const names = [request?.prompts, request?.deliveries, delivery].flat().filter((name) => name !== undefined);
    if (names.length > 0) this.journal.write({ type: "ended", names, outcome }, this.#storage);
  }

  /** For a memory pass that will have no answer. Gives whether one was open. */
  endPass(error: string): boolean {
    const { pass } = this;
    if (pass)
      this.journal.write({ type: "ended", names: [pass.prompt], outcome: { state: "failed", error } }, this.#storage);
    return pass !== undefined;
  }
}
