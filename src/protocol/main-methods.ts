// What only the main agent may ask, beside a lane's methods. Each is harmless the second time.
import * as z from "zod";
import type { ToolRules } from "../manifest/types.ts";

export const mainParams = {
  "main.holdsMailbox": z.object({}),
  /** Answered once the caller holds the mailbox and something in it is unread. */
  "main.awaitMail": z.object({}),
  /** Answered once the caller holds the mailbox and what is unread differs from the `state` that it has `seen`. */
  "main.watchMail": z.object({ seen: z.string().optional() }),
  /** `transcript` is the file that the batch will be written to. Taking marks nothing as read. */
  "main.takeMail": z.object({ transcript: z.string().nullable(), characters: z.int().min(1000) }),
  "main.markRead": z.object({ batch: z.string() }),
};

export type MainMethod = keyof typeof mainParams;
export type MainParams<M extends MainMethod> = z.infer<(typeof mainParams)[M]>;

export interface MainResults {
  "main.holdsMailbox": boolean;
  "main.awaitMail": true;
  "main.watchMail": WaitingMail;
  "main.takeMail": MailBatch | null;
  "main.markRead": null;
}

/** What is unread, for the user's eyes. */
export interface WaitingMail {
  state: string;
  /** A line for each of the oldest few, and one that counts the rest. None if nothing waits. */
  lines: string[];
}

/** One prompt for the main agent. */
export interface MailBatch {
  /** It must be stored in the transcript with the text: after a crash, that is the proof of delivery. */
  id: string;
  text: string;
  /** The report whose chain the turn belongs to. */
  report: string | null;
}

/** What a Pi that loads us as a package is told. It has its own model, so no key is among it. */
export interface GuestSettings {
  cwd: string;
  blockPaths: string[];
  memoryPassPercent: number | undefined;
  tools: ToolRules;
}
