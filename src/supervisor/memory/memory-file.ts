// A memory as a Markdown file in the repository.
import { isUtf8 } from "node:buffer";
import { parseDocument, stringify } from "yaml";
import * as z from "zod";
import type { Memory } from "../../protocol/memory-methods.ts";
import { tidyTags, tidyText } from "../../store/memories.ts";
import { excerpt } from "../../system/text.ts";

export const MEMORY_FOLDER = "memories";
export const LARGEST_FILE_BYTES = 256 * 1024;
/** Bounded, because the time that YAML takes to parse grows with the square of its length. */
const FRONT_MATTER = /^---[ \t]*\r?\n(.{0,8000}?)\r?\n---[ \t]*(?:\r?\n|$)/s;

/** A person may have written it, so a field that makes no sense is only left out. */
const frontMatter = z.object({
  tags: z.union([z.array(z.string()), z.string().transform((list) => list.split(","))]).catch([]),
  author: z.string().min(1).catch("human"),
  at: z.coerce.date().optional().catch(undefined),
});

export const pathOf = (id: string): string => `${MEMORY_FOLDER}/${id}.md`;

/** Nothing for a file that is not a memory, or whose name has a control character or is not UTF-8. */
export const idOf = (path: string): string | undefined =>
  new RegExp(`^${MEMORY_FOLDER}/([^\\p{Cc}\\ufffd]+)\\.md$`, "u").exec(path)?.[1];

export const toFile = ({ text, tags, author, at }: Memory): string =>
  `---\n${stringify({ tags, author, at }, { lineWidth: 0, blockQuote: false })}---\n\n${text}\n`;

/** Whether a file from `toFile` is within the bounds of reading. */
export const canReadBack = (file: string): boolean =>
  Buffer.byteLength(file) <= LARGEST_FILE_BYTES && FRONT_MATTER.test(file);

function fieldsIn(yaml: string) {
  try {
    const document = parseDocument(yaml, { schema: "failsafe", logLevel: "error" });
    return document.errors.length > 0 ? undefined : frontMatter.parse(document.toJS());
  } catch {
    return undefined;
  }
}

/** Nothing if the file holds no text. What only looks like front matter is part of the text. */
export function fromFile(id: string, bytes: Buffer): Memory | undefined {
  if (!isUtf8(bytes) || bytes.includes(0)) return undefined;
  const file = bytes.toString().trimStart();
  const [head = "", yaml] = FRONT_MATTER.exec(file) ?? [];
  const fields = yaml === undefined ? undefined : fieldsIn(yaml);
  const text = tidyText(fields ? file.slice(head.length) : file);
  if (text === "") return undefined;
  const { tags = [], author = "human", at = new Date() } = fields ?? {};
  return { id, text, tags: tidyTags(tags), author: excerpt(author, 80), at: at.toISOString() };
}
