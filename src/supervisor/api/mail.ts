// Sending messages, waiting for them, and stepping in.
import type { Waited } from "../../protocol/methods.ts";
import { Topic } from "../../store/changes.ts";
import { isOpen, type MessageRow, publicMessage } from "../../store/messages.ts";
import { badInput } from "../../system/failure.ts";
import type { Fleet } from "../fleet.ts";
import { requireAttachments, withAttachments } from "../mail/attachments.ts";
import type { Supervisor } from "../supervisor.ts";
import { PERSON } from "../wording.ts";
import { change } from "./change.ts";
import { checkFits, checkNoPool, enabledWorker, expandNames, knownLane, knownMessage, waitingOn } from "./lookup.ts";
import type { Methods } from "./person.ts";

export function mailMethods(
  supervisor: Supervisor,
  left: AbortSignal,
): Methods<"send" | "wait" | "cancel" | "retry" | "interrupt"> {
  const { fleet, store } = supervisor;
  const current = ({ id }: MessageRow) => publicMessage(knownMessage(fleet, id));

  return {
    async send({ to, text, files = [], key, steer, fresh }) {
      if (text.trim() === "" && files.length === 0) throw badInput("The message is empty.");
      if (steer && fresh) throw badInput("A message can't both join the running turn and start a new conversation.");
      const workers = expandNames(fleet, to).map((name) => enabledWorker(supervisor, name));
      if (workers.length === 0) throw badInput("The manifest has no enabled worker.");
      // Only a lane has a running turn.
      if (steer) for (const { id } of workers) checkNoPool(fleet, id);
      for (const worker of workers) checkFits(fleet, worker, text);
      const message = { kind: "request", sender: PERSON, text: text.toWellFormed(), key, steer, fresh } as const;
      const post = (copies?: string[]) =>
        change(fleet, () => {
          const each = workers.map(({ id }) => ({ ...message, recipient: id, files: copies }));
          // Posting starts a lane, which no rollback undoes, so none is posted until all would be taken.
          if (each.length > 1) for (const one of each) fleet.mail.check(one);
          return each.map((one) => fleet.mail.post(one));
        });
      const posted = await (files.length === 0 ? post() : withAttachments(supervisor.place, workers, files, post));
      return { messages: posted.map(publicMessage), notices: posted.flatMap((row) => waitingOn(fleet, row) ?? []) };
    },

    wait({ id, chain = false, obstacle }) {
      const topics = [Topic.chain(knownMessage(fleet, id).chain), Topic.obstacles];
      const news = () => {
        const waited = progressOf(fleet, knownMessage(fleet, id), chain);
        return waited.ended || (obstacle !== undefined && waited.obstacle !== obstacle) ? waited : undefined;
      };
      return store.changes.until(topics, news, left);
    },

    cancel: ({ id }) =>
      change(fleet, () => {
        const message = knownMessage(fleet, id);
        fleet.mail.cancel(message, "It was cancelled by the person.");
        return current(message);
      }),

    retry: ({ id, failed }) =>
      change(fleet, () => {
        if ((id === undefined) === !failed) throw badInput("Name one message, or give --failed for all that failed.");
        const messages = id === undefined ? store.messages.failed() : [knownMessage(fleet, id)];
        for (const message of messages) {
          if (message.state !== "failed" && message.state !== "cancelled") {
            throw badInput(`Message ${message.id} is ${message.state}. Only a failed or cancelled one can be retried.`);
          }
          if (message.kind === "task")
            throw badInput(`Message ${message.id} was a subagent's task, and nothing waits for it any more.`);
          if (message.origin) throw badInput(`Message ${message.id} was sent on ${message.origin}. Retry it there.`);
          // Among many, such a message must not hold up the rest. Its lane fails it again, with that cause.
          if (!failed) requireAttachments(supervisor.place, message);
          fleet.mail.retry(message);
        }
        return messages.map(current);
      }),

    interrupt: ({ worker }) =>
      change(fleet, () => {
        const link = fleet.links.get(knownLane(fleet, worker));
        const running = store.messages.running(worker);
        const interrupted = running.length > 0 || link?.activity?.busy === true;
        link?.tell("interrupt", {});
        // A connected lane knows which steers reached the turn and end with it. The others get a turn of their own.
        for (const message of link ? running.slice(0, 1) : running)
          fleet.mail.cancel(message, "The turn was interrupted.");
        return { interrupted };
      }),
  };
}

function progressOf(fleet: Fleet, message: MessageRow, wholeChain: boolean): Waited {
  const { messages } = fleet.store;
  const open = wholeChain ? messages.openInChain(message.chain) : [message].filter(isOpen);
  const obstacle = open.map((waiting) => waitingOn(fleet, waiting)).find(Boolean) ?? null;
  const ended = open.length === 0;
  const others = wholeChain && ended ? messages.inChain(message.chain).filter(({ id }) => id !== message.id) : [];
  const later = others.findLast(({ recipient, seq }) => recipient === message.recipient && seq > message.seq);
  const unfinished = others.filter(({ state, cutOffBy }) => state !== "done" || cutOffBy).map(publicMessage);
  return { message: publicMessage(message), ended, obstacle, conclusion: later?.reply ?? null, unfinished };
}
