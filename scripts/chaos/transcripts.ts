// Reads a lane's conversation from its agent's own files. It shares no code with the lanes, whose mistakes it must find.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "../../test/rig/wires.ts";
import { DELEGATE_TOOL } from "./model.ts";
import type { Conversation } from "./records.ts";
import type { Machine } from "./site.ts";

type Step =
  | { type: "prompt"; delivery: string; text: string; joins: boolean }
  | { type: "call"; id: string; name: string; args: Json }
  | { type: "finished" };

/** Gives the step for a prompt that Claude or Codex has stored under this id. */
type Prompted = (id: string, content: Json) => Step[];

function inPi({ type, customType, content, details, message }: Json): Step[] {
  if (type === "custom_message" && customType === "message")
    return [{ type: "prompt", delivery: details.deliveries[0], text: content, joins: details.joins === true }];
  if (message?.role === "toolResult" && !message.isError) return [{ type: "finished" }];
  if (message?.role !== "assistant" || message.stopReason !== "toolUse") return [];
  return message.content.map(({ id, name, arguments: args }: Json) => ({ type: "call", id, name, args }));
}

function inClaude({ type, uuid, message, attachment, toolUseId, name, input }: Json, prompted: Prompted): Step[] {
  if (type === "call-started") return [{ type: "call", id: toolUseId, name, args: input }];
  if (attachment?.type === "queued_command") return prompted(attachment.source_uuid, attachment.prompt);
  if ((type !== "user" && type !== "assistant") || !Array.isArray(message.content)) return [];
  const ofTools = message.content.flatMap(({ type, id, name, input, is_error }: Json): Step[] => {
    if (type === "tool_use") return [{ type: "call", id, name, args: input }];
    return type === "tool_result" && !is_error ? [{ type: "finished" }] : [];
  });
  return [...prompted(uuid, message.content), ...ofTools];
}

function inCodex({ payload = {} }: Json, prompted: Prompted): Step[] {
  const { type, item, call_id: id, name } = payload;
  if (type === "function_call") return [{ type: "call", id, name, args: JSON.parse(payload.arguments) }];
  if (item?.type === "UserMessage") return prompted(item.client_id, item.content);
  return item?.type === "McpToolCall" && item.status === "completed" ? [{ type: "finished" }] : [];
}

/** By the id of a prompt: the delivery that it carried, and whether as a steer. */
function purposesIn(folder: string): Map<string, Json> {
  const lines = globSync("*.journal", { cwd: folder }).flatMap((name) =>
    readFileSync(join(folder, name), "utf8").split("\n"),
  );
  const prompts = lines.filter((line) => /^\{"type":"prompt".*\}\}$/.test(line)).map((line) => JSON.parse(line));
  return new Map(prompts.map(({ id, purpose }) => [id, purpose]));
}

export function readConversation({ fleet, remembered }: Machine, lane: string): Conversation {
  const purposes = purposesIn(join(fleet.root, ".pi", "clawas", "lanes", lane, "sessions"));
  const prompted: Prompted = (id, content) => {
    const { kind, delivery } = purposes.get(id) ?? {};
    if (!delivery) return [];
    const text = typeof content === "string" ? content : content.map(({ text }: Json) => text).join("");
    return [{ type: "prompt", delivery, text, joins: kind === "steer" }];
  };
  const conversation: Conversation = {
    entered: [],
    delegations: [],
    progress: [],
    remembered: remembered.get(lane) ?? [],
  };
  const { entered, delegations, progress } = conversation;
  // Claude stores a call twice: as it starts, and with its response.
  const calls = new Set<string>();
  for (const row of fleet.transcripts(lane).flat()) {
    for (const step of [...inPi(row), ...inClaude(row, prompted), ...inCodex(row, prompted)]) {
      if (step.type === "finished") progress.push(Date.parse(row.timestamp));
      else if (step.type === "prompt")
        entered.push({ id: step.delivery.split("#")[0], text: step.text, joins: step.joins });
      else if (step.name === DELEGATE_TOOL && !calls.has(step.id)) {
        calls.add(step.id);
        delegations.push({ during: entered.at(-1)?.id ?? "", to: step.args.claw, text: step.args.message });
      }
    }
  }
  return conversation;
}
