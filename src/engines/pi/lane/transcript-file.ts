// A Pi transcript on disk: made ready before Pi opens it, and written through the lane's storage.
import { randomUUID } from "node:crypto";
import type { ToolResultMessage } from "@earendil-works/pi-ai";
import type { FileEntry, SessionEntry } from "@earendil-works/pi-coding-agent";
import { healJsonLines, lossText, readJsonLines } from "../../json-lines.ts";
import type { Storage } from "../../storage.ts";
import { assistantOf, Entry } from "../transcript.ts";
import { NO_USAGE } from "./gateway/cache.ts";
import type { Pi } from "./pi.ts";

const SESSION_FORMAT = 3;

const resultIn = (entry: SessionEntry | undefined): ToolResultMessage | undefined =>
  entry?.type === "message" && entry.message.role === "toolResult" ? entry.message : undefined;

/** Takes a lost entry's id. A provider refuses a result with no call, so lost calls are put back, less their arguments. */
function standIn(id: string, before: SessionEntry[], after: SessionEntry[]): SessionEntry {
  const timestamp = after[0]?.timestamp ?? "";
  const place = { id, parentId: before.at(-1)?.id ?? null, timestamp };
  const called = assistantOf(before.findLast(assistantOf))?.content.map((part) => "id" in part && part.id) ?? [];
  const end = after.findIndex((entry) => entry.type === "message" && !resultIn(entry));
  const results = after.slice(0, end < 0 ? undefined : end).flatMap((entry) => resultIn(entry) ?? []);
  const content = results
    .filter(({ toolCallId }) => !called.includes(toolCallId))
    .map(({ toolCallId, toolName }) => ({ type: "toolCall" as const, id: toolCallId, name: toolName, arguments: {} }));
  if (content.length === 0) return { type: "custom", customType: Entry.lost, ...place };
  const from = { api: Entry.lost, provider: Entry.lost, model: Entry.lost, usage: NO_USAGE };
  const message = {
    role: "assistant",
    content,
    ...from,
    stopReason: "toolUse",
    timestamp: Date.parse(timestamp),
  } as const;
  return { type: "message", ...place, message };
}

/** Pi follows each entry to its parent, so it would forget all that came before a gap. */
export function withGapsFilled(entries: SessionEntry[]): SessionEntry[] {
  const known = new Set(entries.map(({ id }) => id));
  const filled: SessionEntry[] = [];
  let lastGap: string | undefined;
  for (const [index, entry] of entries.entries()) {
    if (entry.parentId && !known.has(entry.parentId)) {
      lastGap = entry.parentId;
      known.add(entry.parentId);
      filled.push(standIn(entry.parentId, filled, entries.slice(index)));
    }
    // Without the first entry that a compaction keeps, Pi would keep none.
    if (lastGap && entry.type === "compaction" && !known.has(entry.firstKeptEntryId)) {
      filled.push({ ...entry, firstKeptEntryId: lastGap });
    } else {
      filled.push(entry);
    }
  }
  return filled;
}

/**
 * Makes sure that Pi can open a transcript, finds all that is left of it, and writes to it from the first entry on.
 * Left to itself, Pi creates the file only at the first reply, and refuses one whose first line is torn.
 */
export function prepareTranscript(storage: Storage, path: string, cwd: string, noteLoss: (text: string) => void): void {
  storage.append(path, "");
  storage.write(() => {
    const { rows, torn } = readJsonLines<FileEntry>(path);
    const entries = rows.filter((row) => row.type !== "session");
    const filled = withGapsFilled(entries);
    const lost = Math.max(torn, filled.length - entries.length);
    const header = rows.find((row) => row.type === "session");
    if (header && lost === 0) return;
    const newHeader = { type: "session", version: SESSION_FORMAT, id: randomUUID(), timestamp: new Date(), cwd };
    healJsonLines(path, [header ?? newHeader, ...filled]);
    if (lost > 0) noteLoss(lossText(path, lost));
  });
}

/** What we use of the private side of Pi's `SessionManager`. */
interface Persisting {
  persist: boolean;
  flushed: boolean;
  sessionFile: string | undefined;
  fileEntries: FileEntry[];
  _hasConversation(): boolean;
  _persist(entry: FileEntry): void;
}

/** Pi would drop an entry that the disk refuses, fail the turn, and leave a torn line that spoils the next. */
export function persistThrough(pi: Pi, storage: Storage): void {
  (pi.SessionManager.prototype as unknown as Persisting)._persist = function (entry) {
    if (!this.persist || !this.sessionFile || !(this.flushed || this._hasConversation())) return;
    const entries = this.flushed ? [entry] : this.fileEntries;
    this.flushed = true;
    storage.append(this.sessionFile, entries.map((one) => `${JSON.stringify(one)}\n`).join(""));
  };
}
