// Codex's items, as the driver's entries.
import type { Entry } from "../../hosted/agent.ts";
import type { Item, Turn } from "./protocol.ts";
import { NAMESPACE } from "./responses.ts";

const textOf = (parts: { text?: string }[]): string => parts.flatMap(({ text }) => text ?? []).join("\n");

/** Follows one turn. Only its end tells whether the model's latest text was the reply. */
export class TurnReader {
  readonly #enter: (entry: Entry) => void;
  #said: string | undefined;
  #prompted: boolean;

  constructor(enter: (entry: Entry) => void, prompted = false) {
    this.#enter = enter;
    this.#prompted = prompted;
  }

  started(item: Item): void {
    if (item.type === "mcpToolCall")
      this.#next({ type: "call", id: item.id, name: item.tool, args: item.arguments ?? {} });
  }

  completed(item: Item): void {
    if (item.type === "userMessage") {
      this.#prompted = true;
      this.#next({ type: "prompt", id: item.clientId ?? item.id, text: textOf(item.content) });
    } else if (item.type === "agentMessage") {
      this.#flush();
      this.#said = item.text;
    } else if (item.type === "mcpToolCall" && item.result) {
      this.#next({ type: "result", id: item.id, text: textOf(item.result.content), isError: item.status === "failed" });
    } else if (item.type === "contextCompaction") {
      this.#enter({ type: "compaction" });
    }
  }

  ended(status: Turn["status"], cutOffBy: "maxTokens" | null = null): void {
    // One that a person began with /compact answers no prompt.
    if (status === "completed" && this.#prompted) this.#enter({ type: "reply", text: this.#said ?? "", cutOffBy });
    else this.#flush();
  }

  #next(entry: Entry): void {
    this.#flush();
    this.#enter(entry);
  }

  #flush(): void {
    if (this.#said !== undefined) this.#enter({ type: "text", text: this.#said });
    this.#said = undefined;
  }
}

export function entriesOf(turns: Turn[]): Entry[] {
  const entries: Entry[] = [];
  for (const { items, status } of turns) {
    const reader = new TurnReader((entry) => entries.push(entry));
    for (const item of items) {
      reader.started(item);
      reader.completed(item);
    }
    reader.ended(status);
  }
  return entries;
}

/** What we read of a line of the rollout, which is the file that holds a thread. */
export interface RolloutRow {
  payload?: {
    type?: string;
    turn_id?: string;
    namespace?: string;
    call_id?: string;
    name?: string;
    arguments?: string;
    item?: { client_id?: string };
  };
}

/** The prompts and calls that a row holds. */
export const idsIn = ({ payload }: RolloutRow): (string | undefined)[] => [payload?.call_id, payload?.item?.client_id];

/** The calls that a crash cut off in this turn. The protocol lists a call only once it has ended, but the rollout has it. */
export function unlistedCalls(rollout: RolloutRow[], turn: Turn): Entry[] {
  const start = rollout.findIndex(({ payload }) => payload?.turn_id === turn.id);
  return rollout.slice(Math.max(0, start)).flatMap(({ payload = {} }): Entry[] => {
    const { type, namespace, call_id: id = "", name = "" } = payload;
    if (type !== "function_call" || namespace !== NAMESPACE || turn.items.some((item) => item.id === id)) return [];
    try {
      return [{ type: "call", id, name, args: JSON.parse(payload.arguments || "{}") }];
    } catch {
      // With arguments that are no JSON, the call never reached us.
      return [];
    }
  });
}
