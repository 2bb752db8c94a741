// Pi reads a whole transcript as it starts and walks it in every turn, so one that has grown long sheds its past.
import { linkSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AgentSession, SessionEntry } from "@earendil-works/pi-coding-agent";
import { newTranscript } from "../../engine.ts";
import { writeJsonLines } from "../../json-lines.ts";
import { syncTranscript } from "../../sync-transcript.ts";
import { Entry, indexOfDelivery, isRequest, joinsTurn, openPass, unfinishedTurn } from "../transcript.ts";

const LONG_BYTES = 2 * 1024 * 1024;
const OURS: string[] = Object.values(Entry);

/** For an entry that Pi or an extension restores its state from: a name that it shares with those that it outdates. */
function stateIn(entry: SessionEntry): string | undefined {
  if (entry.type === "custom") return OURS.includes(entry.customType) ? undefined : entry.id;
  if (entry.type === "message")
    return entry.message.role === "toolResult" ? `tool ${entry.message.toolName}` : undefined;
  return ["model_change", "thinking_level_change", "session_info"].includes(entry.type) ? entry.type : undefined;
}

/**
 * The branch less what no model will see again, or nothing if that is no shorter or a turn is unfinished.
 * `assigned` are the deliveries that may still be looked up. The latest request stays too, since it may be handed back.
 */
export function stillNeeded(branch: SessionEntry[], assigned: string[]): SessionEntry[] | undefined {
  const compaction = branch.findLast((entry) => entry.type === "compaction");
  if (!compaction || unfinishedTurn(branch) || openPass(branch)) return undefined;
  const starts = [
    branch.indexOf(compaction),
    branch.findIndex(({ id }) => id === compaction.firstKeptEntryId),
    branch.findLastIndex((entry) => isRequest(entry) && !joinsTurn(entry)),
    ...assigned.map((delivery) => indexOfDelivery(branch, delivery)),
  ];
  const start = Math.min(...starts.filter((index) => index >= 0));
  const past = branch.slice(0, start);
  const latest = new Map(past.map((entry) => [stateIn(entry), entry]));
  latest.delete(undefined);
  const state = new Set(latest.values());
  if (state.size === past.length) return undefined;
  const kept = [...past.filter((entry) => state.has(entry)), ...branch.slice(start)];
  return kept.map((entry, index) => ({ ...entry, parentId: kept[index - 1]?.id ?? null }));
}

/**
 * Call it between turns. The whole file stays under a new name, where `/resume` finds it, and the conversation keeps
 * its own. That name always holds one whole file or the other, whenever the process is killed.
 */
export function shedPast(session: AgentSession, assigned: string[]): void {
  const { sessionFile: path, sessionManager } = session;
  if (!path || (statSync(path, { throwIfNoEntry: false })?.size ?? 0) < LONG_BYTES) return;
  const kept = stillNeeded(sessionManager.getBranch(), assigned);
  if (!kept) return;
  const whole = join(dirname(path), newTranscript());
  const lines = [{ ...sessionManager.getHeader(), parentSession: whole }, ...kept];
  try {
    linkSync(path, whole);
    writeJsonLines(path, lines);
  } catch {
    // A full disk. The conversation goes on as it is.
    rmSync(whole, { force: true });
    return;
  }
  // Syncing the new file later would not save its name.
  syncTranscript(dirname(path));
  sessionManager.setSessionFile(path);
  session.refreshContext();
}
