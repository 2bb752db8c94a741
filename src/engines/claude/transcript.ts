// Claude's messages as entries. Its transcript file and its live stream hold them in much the same form.
import { randomUUID } from "node:crypto";
import type { SDKAssistantMessage, SDKUserMessage } from "@anthropic-ai/claude-agent-sdk";
import type { Entry } from "../hosted/agent.ts";
import type { Totals } from "./usage.ts";

type Content = SDKUserMessage["message"]["content"];

/** The lines of the file that matter here. */
export type Row = { uuid?: string; parentUuid?: string | null } & (
  | { type: "assistant"; message: SDKAssistantMessage["message"] }
  /** Claude's own notes to the model have no `promptSource`. */
  | { type: "user"; message: { content: Content }; promptSource?: string }
  | { type: "attachment"; attachment: { type: string; prompt?: Content; source_uuid?: string } }
  /** Written before the tool runs, which the response that holds the call may not be. */
  | { type: "call-started"; toolUseId: string; name: string; input: unknown }
  | { type: "system"; subtype: string }
  | { type: "cost-state"; modelUsage: Totals }
);

/** The `model` of what Claude writes in a model's place, such as an error. */
const SYNTHETIC = "<synthetic>";

const textOf = (content: string | { type: string; text?: string }[] = ""): string =>
  typeof content === "string"
    ? content
    : content.flatMap(({ type, text = "" }) => (type === "text" ? text : [])).join("\n");

export const resultsIn = (content: Content): Entry[] =>
  (typeof content === "string" ? [] : content).flatMap((block) =>
    block.type === "tool_result"
      ? { type: "result", id: block.tool_use_id, text: textOf(block.content), isError: block.is_error ?? false }
      : [],
  );

/** Text is held until it is known to be the reply or not. */
export class Responses {
  /** The latest response was too long, so Claude asks for the rest of it. */
  continues = false;
  #id: string | undefined;
  #said = "";

  add({ id, model, content, stop_reason }: SDKAssistantMessage["message"]): Entry[] {
    if (model === SYNTHETIC) return [];
    const earlier = id === this.#id || this.continues ? [] : this.asText();
    this.#id = id;
    this.continues = stop_reason === "max_tokens";
    const entries = content.flatMap((block): Entry[] => {
      if (block.type === "text") this.#said += block.text;
      if (block.type !== "tool_use") return [];
      return [...this.asText(), { type: "call", id: block.id, name: block.name, args: Object(block.input) }];
    });
    return [...earlier, ...entries];
  }

  asText(): Entry[] {
    const text = this.#take();
    return text === "" ? [] : [{ type: "text", text }];
  }

  asReply(cutOffBy: "maxTokens" | null): Entry {
    return { type: "reply", text: this.#take(), cutOffBy };
  }

  #take(): string {
    const said = this.#said;
    this.#said = "";
    return said;
  }
}

export function entriesOf(rows: Row[]): Entry[] {
  const responses = new Responses();
  const messages = rows.filter(({ type }) =>
    ["assistant", "user", "attachment", "call-started", "system"].includes(type),
  );
  const called = new Set<string>();
  const entries = messages
    .flatMap((row, index): Entry[] => {
      if (row.type === "assistant") {
        const { id, model, stop_reason: reason, content } = row.message;
        const next = messages[index + 1];
        // Each block of a response is a row, and they all give its stop reason.
        const isLast = next?.type !== "assistant" || next.message.id !== id;
        const answers = model !== SYNTHETIC && reason === "end_turn" && isLast && content.at(-1)?.type === "text";
        return [...responses.add(row.message), ...(answers ? [responses.asReply(null)] : [])];
      }
      if (row.type === "call-started")
        return [{ type: "call", id: row.toolUseId, name: row.name, args: Object(row.input) }];
      if (row.type === "system") return row.subtype === "compact_boundary" ? [{ type: "compaction" }] : [];
      if (row.type === "user" && !row.promptSource) return resultsIn(row.message.content);
      const prompt = promptIn(row);
      return prompt ? [...responses.asText(), prompt] : [];
    })
    .filter((entry) => entry.type !== "call" || (!called.has(entry.id) && called.add(entry.id)));
  // As it is ended, Claude gives each open call an error. Such a call is still open.
  const settled = entries.findLastIndex(({ type }) => type !== "result" && type !== "call");
  const isTrue = (entry: Entry, index: number) => entry.type !== "result" || !entry.isError || index < settled;
  return [...entries.filter(isTrue), ...responses.asText()];
}

function promptIn(row: Row): Entry | undefined {
  if (row.type === "user" && row.uuid) return { type: "prompt", id: row.uuid, text: textOf(row.message.content) };
  const steer = row.type === "attachment" && row.attachment.type === "queued_command" ? row.attachment : undefined;
  return steer?.source_uuid ? { type: "prompt", id: steer.source_uuid, text: textOf(steer.prompt) } : undefined;
}

/** The prompts and calls that a row holds. */
export function idsIn(row: Row): (string | undefined)[] {
  if (row.type === "assistant") return row.message.content.map((block) => ("id" in block ? block.id : undefined));
  if (row.type === "call-started") return [row.toolUseId];
  return [row.type === "attachment" ? row.attachment.source_uuid : row.uuid];
}

/** Claude drops a result whose response is lost, so the model would make the call again. It is put back from its note. */
export function withCallsRestored(rows: Row[]): Row[] {
  const made = new Set(rows.flatMap((row) => (row.type === "assistant" ? idsIn(row) : [])));
  const noted = new Map(rows.flatMap((row) => (row.type === "call-started" ? [[row.toolUseId, row] as const] : [])));
  return rows.flatMap((row) => {
    const [result] = row.type === "user" ? resultsIn(row.message.content) : [];
    const note = result?.type === "result" && !made.has(result.id) && noted.get(result.id);
    if (!note) return [row];
    const { toolUseId: id, name, input, ...place } = note;
    const uuid = randomUUID();
    const content = [{ type: "tool_use", id, name, input }];
    const usage = { input_tokens: 0, output_tokens: 0 };
    const message = { id: uuid, type: "message", role: "assistant", model: SYNTHETIC, content, usage };
    const response = { ...place, type: "assistant", uuid, parentUuid: row.parentUuid, message };
    return [response as Row, { ...row, parentUuid: uuid }];
  });
}

/** Claude follows each row to its parent, so it would forget all before a gap. Gives the number of gaps closed. */
export function closeGaps(rows: Row[]): number {
  const known = new Set(rows.map(({ uuid }) => uuid));
  const lost = new Set<string>();
  let previous: string | null = null;
  for (const row of rows) {
    if (row.parentUuid && !known.has(row.parentUuid)) {
      lost.add(row.parentUuid);
      row.parentUuid = previous;
    }
    if (row.uuid && row.parentUuid !== undefined) previous = row.uuid;
  }
  return lost.size;
}
