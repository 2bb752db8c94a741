// Claude would put a huge result where a lane may not read it, and Codex would drop its middle. So we cut it first.
import type { ToolContent } from "../../tools/local.ts";
import { Capture } from "./capture.ts";
import type { SavedOutput } from "./saved-output.ts";

/** More than any of our own tools gives at once. */
const MAX_BYTES = 80_000;
const SHOWN_BYTES = 20_000;

export function shortened(content: ToolContent[], saved: SavedOutput): ToolContent[] {
  const all = Buffer.from(content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"));
  if (all.length <= MAX_BYTES) return content;
  const { note } = saved.saveText(Capture.of(all));
  const text = `${all.toString("utf8", 0, SHOWN_BYTES)}\n\n[Cut after ${SHOWN_BYTES} of ${all.length} bytes. ${note}]`;
  return [{ type: "text", text }, ...content.filter((part) => part.type !== "text")];
}
