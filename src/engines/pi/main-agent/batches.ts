// A batch of reports on its way from the mailbox into one of Pi's transcripts.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { MailBatch } from "../../../protocol/main-methods.ts";
import { printable } from "../../../system/text.ts";
import type { Link } from "../../link.ts";
import { syncTranscript } from "../../sync-transcript.ts";
import type { Session, Sessions } from "./session.ts";

/** The `customType` of a batch. It is stored, so it never changes. */
const REPORTS = "reports";
const MAX_CHARACTERS = 48_000;
const MIN_CHARACTERS = 1000;

export type Transcript = ExtensionContext["sessionManager"];

export async function warnIfNotHolder(link: Link<unknown>, sessions: Sessions): Promise<void> {
  if (await link.askAsMain("main.holdsMailbox", {})) return;
  sessions.notify("Another main agent holds the mailbox. Reports come here once it has left.", "warning");
}

/** Marks nothing as read. At four characters a token, a batch fills at most an eighth of the window. */
export function takeBatch(link: Link<unknown>, { context }: Session): Promise<MailBatch | null> {
  const room = Math.floor((context.model?.contextWindow ?? 0) / 2);
  return link.askAsMain("main.takeMail", {
    transcript: context.sessionManager.getSessionFile() ?? null,
    characters: Math.min(MAX_CHARACTERS, Math.max(MIN_CHARACTERS, room)),
  });
}

export const messageFor = ({ id, text }: MailBatch) => ({
  customType: REPORTS,
  content: printable(text),
  display: true,
  details: { batch: id },
});

export const hasArrived = ({ id }: MailBatch, transcript: Transcript): boolean =>
  transcript.getEntries().some((entry) => entry.type === "custom_message" && Object(entry.details).batch === id);

export async function markRead(link: Link<unknown>, { id }: MailBatch, transcript: Transcript): Promise<void> {
  syncTranscript(transcript.getSessionFile());
  await link.askAsMain("main.markRead", { batch: id });
}
