// Reads where a delivery stands from Pi's transcript, which is the one record that survives every crash.
import type { AssistantMessage, ToolCall } from "@earendil-works/pi-ai";
import { contentText } from "@earendil-works/pi-ai/utils/text";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Outcome } from "../../protocol/lane-methods.ts";

/** The `customType` of our entries. These names are stored, so they never change. */
export const Entry = {
  /** A delivery's text. */
  mail: "message",
  /** A hidden prompt to go on after an interruption. */
  resume: "orchestrator-resume",
  /** A hidden word that a request is not to be carried on. */
  abandoned: "orchestrator-abandoned",
  /** A failure or cancellation, which the messages alone would not tell from a crash. The model never sees it. */
  ended: "orchestrator-ended",
  /** The hidden prompt of a memory pass. */
  pass: "clawa-memory-pass",
  /** A pass was skipped, or ended without an answer. The model never sees it. */
  passEnded: "orchestrator-pass-ended",
  /** A hidden prompt to go on with the task that a pass cut into. */
  afterPass: "orchestrator-after-pass",
  /** Stands in for an entry that was torn or never written. The model never sees it. */
  lost: "orchestrator-lost",
} as const;

export interface EntryDetails {
  deliveries: string[];
  /** On mail that was steered into a running turn. */
  joins?: boolean;
  /** On an `ended` entry. */
  outcome?: Outcome;
}

function detailsOf(entry: SessionEntry | undefined, type: string): EntryDetails | undefined {
  if (entry?.type === "custom_message" && entry.customType === type) return entry.details as EntryDetails | undefined;
  if (entry?.type === "custom" && entry.customType === type) return entry.data as EntryDetails | undefined;
  return undefined;
}

const isOurs = (entry: SessionEntry, type: string): boolean => "customType" in entry && entry.customType === type;

/** A prompt from a person or another agent, as against a hidden one of ours. */
export const isRequest = (entry: SessionEntry): boolean =>
  entry.type === "custom_message" ? entry.display : isPrompt(entry);

export const joinsTurn = (entry: SessionEntry): boolean => detailsOf(entry, Entry.mail)?.joins === true;

export const assistantOf = (entry: SessionEntry | undefined): AssistantMessage | undefined =>
  entry?.type === "message" && entry.message.role === "assistant" ? entry.message : undefined;

const toolCallsOf = (message: AssistantMessage): ToolCall[] =>
  message.content.filter((part) => part.type === "toolCall");

const broke = ({ stopReason }: AssistantMessage): boolean => stopReason === "error" || stopReason === "aborted";

export function callsIn(entry: SessionEntry): number {
  const message = assistantOf(entry);
  return message && !broke(message) ? toolCallsOf(message).length : 0;
}

export function isReply(entry: SessionEntry): boolean {
  const message = assistantOf(entry);
  return message !== undefined && !broke(message) && callsIn(entry) === 0;
}

export interface Turn {
  /** Set once the turn has its reply, or is recorded as failed or cancelled. */
  outcome: Outcome | undefined;
  /** The error of its latest model request, if that failed. */
  error: string | undefined;
  /** Whether the model has produced anything in it. */
  begun: boolean;
}

/** Follows a turn through `entries`, which start at its prompt. With `delivery`, a recorded ending counts too. */
export function readTurn(entries: SessionEntry[], delivery?: string): Turn {
  const toolsUsed = new Set<string>();
  const turn: Turn = { outcome: undefined, error: undefined, begun: false };
  for (const entry of withoutPasses(entries)) {
    const ended = detailsOf(entry, Entry.ended);
    if (delivery && ended?.deliveries.includes(delivery)) return { ...turn, outcome: ended.outcome };
    const message = assistantOf(entry);
    if (message) {
      const calls = broke(message) ? [] : toolCallsOf(message);
      for (const { name } of calls) toolsUsed.add(name);
      turn.error = message.errorMessage;
      turn.begun ||= !broke(message);
      turn.outcome = broke(message) || calls.length > 0 ? undefined : replyOf(message, [...toolsUsed]);
    } else if (joinsTurn(entry)) {
      turn.outcome = undefined;
    } else if (delivery && turn.outcome && isPrompt(entry)) {
      // Pi runs a person's follow-up in the same run, but its answer is not this delivery's.
      break;
    }
  }
  return turn;
}

export const isPrompt = (entry: SessionEntry): boolean =>
  entry.type === "custom_message" || (entry.type === "message" && entry.message.role === "user");

/** `cutOffBy` and `cached` are the gateway's marks, which Pi stores with the message. */
const replyOf = (message: AssistantMessage & { cutOffBy?: string; cached?: true }, toolsUsed: string[]): Outcome => ({
  state: "done",
  reply: contentText(message.content, "\n"),
  cutOffBy: message.cutOffBy ?? (message.stopReason === "length" ? "maxTokens" : null),
  cached: message.cached ?? false,
  toolsUsed,
});

export const indexOfDelivery = (branch: SessionEntry[], delivery: string): number =>
  branch.findLastIndex((entry) => detailsOf(entry, Entry.mail)?.deliveries.includes(delivery));

/** A delivery's turn, or nothing if the conversation has never seen it. */
export function findDelivery(branch: SessionEntry[], delivery: string): Turn | undefined {
  const index = indexOfDelivery(branch, delivery);
  return index < 0 ? undefined : readTurn(branch.slice(index), delivery);
}

/** The ids of the entries that prompt the model about a delivery: its text, and each word to go on with it. */
export const promptsFor = (branch: SessionEntry[], delivery: string): string[] =>
  branch
    .filter((entry) => (detailsOf(entry, Entry.mail) ?? detailsOf(entry, Entry.resume))?.deliveries.includes(delivery))
    .map(({ id }) => id);

/** The model's latest tool calls that have no result, and the entry that holds them. */
export function openToolCalls(branch: SessionEntry[]): { entryId: string; calls: ToolCall[] } | undefined {
  const index = branch.findLastIndex(assistantOf);
  const [entry, ...later] = branch.slice(index);
  const message = assistantOf(entry);
  if (!entry || !message || broke(message) || later.some(isPrompt)) return undefined;
  const answered = later.flatMap((result) =>
    result.type === "message" && result.message.role === "toolResult" ? result.message.toolCallId : [],
  );
  return { entryId: entry.id, calls: toolCallsOf(message).filter(({ id }) => !answered.includes(id)) };
}

/** The turn at the end of the branch, if it has neither a reply nor a recorded ending. */
export function unfinishedTurn(branch: SessionEntry[]) {
  const own = withoutPasses(branch);
  const entries = own.slice(own.findLastIndex((entry) => isReply(entry) || detailsOf(entry, Entry.ended)) + 1);
  const deliveries = entries.flatMap((entry) => detailsOf(entry, Entry.mail)?.deliveries ?? []);
  const opening = entries.find(
    (entry) => detailsOf(entry, Entry.mail) || (entry.type === "message" && isPrompt(entry)),
  );
  if (!opening) return undefined;
  const resumes = entries.filter((entry) => detailsOf(entry, Entry.resume)).length;
  return { offset: branch.indexOf(opening), deliveries, typed: opening.type === "message", resumes };
}

const endsPass = (entry: SessionEntry): boolean =>
  isReply(entry) || isRequest(entry) || isOurs(entry, Entry.passEnded) || isOurs(entry, Entry.ended);

/** The conversation less its memory passes, whose answers are nobody's reply. */
export function withoutPasses(entries: SessionEntry[]): SessionEntry[] {
  let inPass = false;
  return entries.filter((entry) => {
    const belongs = inPass ? !isRequest(entry) && !isOurs(entry, Entry.ended) : isOurs(entry, Entry.pass);
    inPass = belongs && !endsPass(entry);
    return (!belongs && !isOurs(entry, Entry.afterPass)) || entry.type === "compaction";
  });
}

/** Whether this cycle, since the last compaction, has had its pass. */
export function passHasRun(branch: SessionEntry[]): boolean {
  const marks = (entry: SessionEntry) => isOurs(entry, Entry.pass) || isOurs(entry, Entry.passEnded);
  return branch.findLastIndex(marks) > branch.findLastIndex(({ type }) => type === "compaction");
}

/** The memory pass at the end of the branch, if one has begun and not ended. */
export function openPass(branch: SessionEntry[]) {
  const index = branch.findLastIndex((entry) => isOurs(entry, Entry.pass) || endsPass(entry));
  const [prompt, ...later] = branch.slice(index);
  if (!prompt || !isOurs(prompt, Entry.pass)) return undefined;
  const before = branch.slice(0, index).findLast((entry) => isRequest(entry) || assistantOf(entry));
  return {
    rounds: later.filter(callsIn).length,
    resumes: later.filter((entry) => isOurs(entry, Entry.resume)).length,
    cutIntoTask: before !== undefined && !isReply(before),
  };
}
