import type { MailBatch } from "../../../protocol/main-methods.ts";
import type { Link } from "../../link.ts";
import { assistantOf } from "../transcript.ts";
import { hasArrived, markRead, messageFor, takeBatch, warnIfNotHolder } from "./batches.ts";
import type { Session, Sessions } from "./session.ts";

/** Pi may put a turn off, and does not say if one could not begin. */
const START_DEADLINE_MS = 10_000;

/** A model that does not answer can't compact either, so batches would pile up in its context. */
function canTakeMore({ context }: Session): boolean {
  const latest = assistantOf(context.sessionManager.getBranch().findLast(assistantOf));
  return latest?.stopReason !== "error" || (context.getContextUsage()?.percent ?? 0) < 50;
}

/** Gives the mailbox's reports to the model, a batch a turn, whenever it is idle. */
export class Inbox {
  /** The batch that the running turn acts on. */
  current: MailBatch | undefined;
  readonly #link: Link<unknown>;
  readonly #sessions: Sessions;

  constructor(link: Link<unknown>, sessions: Sessions) {
    this.#link = link;
    this.#sessions = sessions;
  }

  /** Rejects when the link is closed. */
  async run(): Promise<never> {
    const link = this.#link;
    await warnIfNotHolder(link, this.#sessions);
    for (;;) {
      await link.askAsMain("main.awaitMail", {});
      const session = await this.#sessions.untilFree(link.closed, canTakeMore);
      const batch = await takeBatch(link, session);
      // If the person got in first, the batch stays unread.
      if (batch && this.#sessions.free === session) await this.#deliver(session, batch);
    }
  }

  async #deliver({ api, context: { sessionManager } }: Session, batch: MailBatch): Promise<void> {
    this.current = batch;
    api.sendMessage(messageFor(batch), { triggerTurn: true });
    const arrived = () => hasArrived(batch, sessionManager);
    const deadline = performance.now() + START_DEADLINE_MS;
    await this.#sessions.untilFree(this.#link.closed, () => arrived() || performance.now() > deadline);
    this.current = undefined;
    if (arrived()) await markRead(this.#link, batch, sessionManager);
  }
}
