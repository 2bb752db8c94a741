import * as z from "zod";
import { MEMORY_LIMITS, type Memory } from "../protocol/memory-methods.ts";
import type { MemoryQuery } from "../store/memories.ts";
import type { Store } from "../store/store.ts";
import { type Tool, tool } from "./tool.ts";

const RECALLED = { usually: 10, atMost: 25 };
/** Keeps one answer from filling a small context window. */
const ANSWER_CHARACTERS = 24_000;

export interface MemoryActions {
  saveMemory(memory: { text: string; tags?: string[]; id?: string }): Memory;
  forgetMemory(id: string): void;
  findMemories(query: MemoryQuery): Memory[];
}

function memoriesText(memories: Memory[]): string {
  const entries: string[] = [];
  let room = ANSWER_CHARACTERS;
  for (const { id, text, tags, author, at } of memories) {
    if (room <= 0) break;
    const tagged = tags.length > 0 ? `, tags: ${tags.join(", ")}` : "";
    const shown = text.length > room ? `${text.slice(0, room).toWellFormed()}… [cut for length]` : text;
    entries.push(`[id ${id}] ${author}, ${at.slice(0, 16)}Z${tagged}\n${shown}`);
    room -= text.length;
  }
  const left = memories.length - entries.length;
  return [...entries, ...(left > 0 ? [`[${left} more left out for length]`] : [])].join("\n\n");
}

/** The newest memories, as `recall` shows them. Empty if there are none. */
export const recentMemoriesText = (store: Pick<Store, "memories">, count: number): string =>
  memoriesText(store.memories.find({ limit: count }));

export const memoryTools: Tool<MemoryActions>[] = [
  tool({
    name: "remember",
    description:
      "Save a fact in the memory that all agents share and that outlasts this conversation. " +
      "With an id, it replaces that memory's text; with an id and empty text, it deletes the memory.",
    parameters: z.object({
      text: z.string().describe(`One fact that stands by itself, in up to ${MEMORY_LIMITS.textCharacters} characters`),
      tags: z
        .array(z.string())
        .optional()
        .describe(
          `Up to ${MEMORY_LIMITS.tags} labels of ${MEMORY_LIMITS.tagCharacters} characters. An update without them keeps the old ones`,
        ),
      id: z.string().optional().describe("From recall. Leave it out for a new memory"),
    }),
    run({ text, tags, id }, actions) {
      if (id && text.trim() === "") {
        actions.forgetMemory(id);
        return `Deleted memory ${id}.`;
      }
      return `${id ? "Updated" : "Saved"} memory ${actions.saveMemory({ text, tags, id: id || undefined }).id}.`;
    },
  }),
  tool({
    name: "recall",
    description: "Search the memory that all agents share. The best matches come first; with no query, the newest.",
    parameters: z.object({
      query: z.string().optional().describe("Plain words, of which any may match"),
      tags: z.array(z.string()).optional().describe("Only memories that have all of these"),
      limit: z.number().optional().describe(`${RECALLED.usually} unless given; at most ${RECALLED.atMost}`),
    }),
    run({ query, tags, limit = RECALLED.usually }, actions) {
      const found = actions.findMemories({
        query,
        tags,
        limit: Math.max(1, Math.min(Math.floor(limit), RECALLED.atMost)),
      });
      return memoriesText(found) || "No memories found.";
    },
  }),
];
