// The shared memory, as a person's client sees it.
import * as z from "zod";

export const MEMORY_LIMITS = { textCharacters: 8000, tags: 12, tagCharacters: 48 };

const id = z.string().min(1);
const tags = z.array(z.string()).optional();

export const memoryParams = {
  "memory.add": z.strictObject({ text: z.string(), tags, id: id.optional() }),
  "memory.search": z.strictObject({
    query: z.string().optional(),
    tags,
    limit: z.int().min(1).optional(),
    deleted: z.boolean().optional(),
  }),
  "memory.forget": z.strictObject({ ids: z.array(id).min(1), purge: z.boolean().optional() }),
  "memory.history": z.strictObject({ id }),
  "memory.restore": z.strictObject({ id, version: z.int().min(1).optional() }),
  "memory.sync": z.strictObject({}),
};

export interface MemoryResults {
  "memory.add": Memory;
  "memory.search": Memory[];
  "memory.forget": Memory[];
  /** Newest first. */
  "memory.history": MemoryVersion[];
  "memory.restore": Memory;
  "memory.sync": Synced;
}

export interface Memory {
  id: string;
  text: string;
  tags: string[];
  /** Who changed it last, and when. */
  author: string;
  at: string;
}

export interface MemoryVersion extends Memory {
  /** Counts from 1. A number is never used again, unless the memory is purged. */
  version: number;
  state: "current" | "replaced" | "deleted";
  /** Who replaced or deleted it, and when. For a sync it is `knowledge.remote`. */
  endedBy: string | null;
  endedAt: string | null;
}

/** Counts of memories, deleted ones included. */
export interface Synced {
  received: number;
  sent: number;
  /** The memories that now hold two texts. */
  conflicts: string[];
  /** Files in the remote's folder of memories that are too large, or not text. */
  skipped: string[];
}
