import type { Memory } from "../../protocol/memory-methods.ts";

export interface MemoryRow {
  id: string;
  text: string;
  tags: string;
  author: string;
  at: number;
}

export const fromRow = ({ id, text, tags, author, at }: MemoryRow): Memory => ({
  id,
  text,
  tags: JSON.parse(tags),
  author,
  at: new Date(at).toISOString(),
});
