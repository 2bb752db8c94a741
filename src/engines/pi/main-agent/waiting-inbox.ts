import { existsSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { MailBatch } from "../../../protocol/main-methods.ts";
import { printable } from "../../../system/text.ts";
import type { Link } from "../../link.ts";
import { hasArrived, markRead, messageFor, type Transcript, takeBatch, warnIfNotHolder } from "./batches.ts";
import type { Session, Sessions } from "./session.ts";

export const REPORTS_COMMAND = { description: "Give the model the reports and timed work that wait" };

const HEADING = "Waiting for your next prompt, or /reports:";
/** How long a supervisor that does not answer may hold up the user's prompt. */
const TAKE_DEADLINE_MS = 3000;

/**
 * The mailbox in the user's own Pi, which has the user's rights and no budget. So reports start no turn: they are
 * shown, and go to the model with a prompt that the user has typed, or on /reports.
 */
export class WaitingInbox {
  readonly #link: Link<unknown>;
  readonly #sessions: Sessions;
  #lines: string[] = [];
  /** The batch that Pi has been given, until it is seen in the transcript. */
  #given: { batch: MailBatch; transcript: Transcript } | undefined;
  /** The supervisor knows only the batch that was taken last, so requests about batches go one after another. */
  #requests: Promise<unknown> = Promise.resolve();

  constructor(link: Link<unknown>, sessions: Sessions) {
    this.#link = link;
    this.#sessions = sessions;
    link.closed.addEventListener("abort", () => this.#show([]));
  }

  /** Call it for each session, once `sessions` has entered it. */
  enter(api: ExtensionAPI): void {
    let typed = false;
    api.on("input", ({ source }) => {
      typed = source === "interactive";
    });
    api.on("before_agent_start", async ({ messageType }, context) => {
      if (!typed || messageType === "custom") return undefined;
      const batch = await this.#take({ api, context });
      return batch ? { message: this.#give(batch, context.sessionManager) } : undefined;
    });
    api.on("message_start", () => this.#confirm());
    api.on("agent_settled", () => this.#confirm());
    api.registerCommand("reports", { ...REPORTS_COMMAND, handler: () => this.#startTurn() });
    this.#show(this.#lines);
  }

  /** Keeps what is shown up to date. Rejects when the link is closed. */
  async run(): Promise<never> {
    await warnIfNotHolder(this.#link, this.#sessions);
    for (let seen: string | undefined; ; ) {
      const { state, lines } = await this.#link.askAsMain("main.watchMail", { seen });
      seen = state;
      this.#show(lines);
    }
  }

  async #startTurn(): Promise<void> {
    const session = this.#sessions.free;
    const batch = session && (await this.#take(session));
    if (!session || this.#sessions.free !== session)
      this.#sessions.notify("Wait until this turn has ended.", "warning");
    else if (batch) session.api.sendMessage(this.#give(batch, session.context.sessionManager), { triggerTurn: true });
    else
      this.#sessions.notify(this.#lines.length > 0 ? "The supervisor does not answer. Try again." : "Nothing waits.");
  }

  /** Asks only if something is shown to be waiting. A batch that comes too late stays unread. */
  async #take(session: Session): Promise<MailBatch | null> {
    this.#confirm();
    if (this.#lines.length === 0) return null;
    const taking = this.#inTurn(() => takeBatch(this.#link, session));
    return Promise.race([taking, pause(TAKE_DEADLINE_MS, null, { ref: false })]);
  }

  #give(batch: MailBatch, transcript: Transcript) {
    this.#given = { batch, transcript };
    return messageFor(batch);
  }

  #confirm(): void {
    const given = this.#given;
    if (!given || !hasArrived(given.batch, given.transcript)) return;
    // Pi keeps a new conversation in memory alone until it has a prompt or a whole reply.
    const file = given.transcript.getSessionFile();
    if (file && !existsSync(file)) return;
    this.#given = undefined;
    void this.#inTurn(() => markRead(this.#link, given.batch, given.transcript));
  }

  /** Gives null if the request fails, as when the fleet is down. The transcript then tells what has arrived. */
  #inTurn<Result>(request: () => Promise<Result>): Promise<Result | null> {
    const answer = this.#requests.then(request).catch(() => null);
    this.#requests = answer;
    return answer;
  }

  #show(lines: string[]): void {
    this.#lines = lines;
    const shown = [HEADING, ...lines.map((line) => `  ${printable(line)}`)];
    this.#sessions.current?.context.ui.setWidget("mailbox", lines.length > 0 ? shown : undefined);
  }
}
