// Codex calls a conversation a thread.
import { Failure } from "../../../system/failure.ts";
import type { Opened } from "../../hosted/agent.ts";
import { readJsonLines } from "../../json-lines.ts";
import { INSTALL } from "../install.ts";
import type { AppServer } from "./app-server.ts";
import { entriesOf, type RolloutRow, unlistedCalls } from "./entries.ts";
import type { Thread, Turn } from "./protocol.ts";

const GONE = /no rollout found|thread not found/i;

export interface OpenThread extends Opened, Pick<Thread, "path"> {
  model: string;
  /** A person has begun it on Codex's screen. */
  running: Turn | undefined;
}

async function turnsOf(server: AppServer, threadId: string): Promise<Turn[]> {
  const turns: Turn[] = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await server.request("thread/turns/list", {
      threadId,
      cursor,
      sortDirection: "asc",
      itemsView: "full",
    });
    turns.push(...page.data);
    cursor = page.nextCursor;
  }
  return turns;
}

/** Resumes `id`, or begins anew if there is none or it is gone. `settings` replace those that it last had. */
export async function openThread(
  server: AppServer,
  id: string | undefined,
  name: string,
  settings: object,
): Promise<OpenThread> {
  // Without a name a new thread is not on disk, where the screen looks for it, and a model is asked to make one up.
  const named = (threadId: string) => server.request("thread/name/set", { threadId, name });
  const resume = async (threadId: string) => {
    await named(threadId);
    return server.request("thread/resume", { ...settings, threadId, excludeTurns: true });
  };
  const resumed =
    id && (await resume(id).catch((error) => (GONE.test(error.message) ? undefined : Promise.reject(error))));
  const { thread, model } = resumed || (await server.request("thread/start", settings));
  if (thread.environments?.length !== 0) {
    throw new Failure(`This version of Codex keeps its own tools, which no path rule would bind. Run \`${INSTALL}\`.`);
  }
  if (!resumed) await named(thread.id);

  const turns = resumed ? await turnsOf(server, thread.id) : [];
  const last = turns.at(-1);
  const { rows, torn } = readJsonLines<RolloutRow>(thread.path ?? "");
  const cutOff = last && last.status !== "completed" ? unlistedCalls(rows, last) : [];
  const running = last?.status === "inProgress" ? last : undefined;
  return { id: thread.id, model, entries: [...entriesOf(turns), ...cutOff], torn, path: thread.path, running };
}

/** Takes out the turn that a recent prompt began, and all after it. */
export async function revertTo(server: AppServer, threadId: string, prompt: string): Promise<void> {
  const { data } = await server.request("thread/turns/list", { threadId, sortDirection: "desc", itemsView: "full" });
  const turn = data.find(({ items }) => items.some((item) => item.type === "userMessage" && item.clientId === prompt));
  if (turn) await server.request("thread/revert", { threadId, beforeTurnId: turn.id });
}
