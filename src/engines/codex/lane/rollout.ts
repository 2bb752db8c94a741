// Codex skips a torn line of a thread's file, unless it is the first: then it refuses the whole thread.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { healJsonLines, lossText, readJsonLines } from "../../json-lines.ts";
import type { Home } from "./home.ts";

/** Gives the thread's file a new first line if it has lost its own. Codex must not have the thread open. */
export function restoreHeader({ rollouts, cwd }: Home, id: string, noteLoss: (text: string) => void): void {
  const names = existsSync(rollouts) ? readdirSync(rollouts, { recursive: true, encoding: "utf8" }) : [];
  const name = names.find((name) => name.endsWith(`${id}.jsonl`));
  if (!name) return;
  const path = join(rollouts, name);
  const { rows, torn } = readJsonLines<{ type: string }>(path);
  if (rows[0]?.type === "session_meta") return;
  const timestamp = new Date();
  const origin = { originator: "orchestrator", cli_version: "", source: "vscode", model_provider: "lane" };
  const payload = { id, session_id: id, timestamp, cwd, ...origin, history_mode: "paginated" };
  healJsonLines(path, [{ timestamp, ordinal: 0, type: "session_meta", payload }, ...rows]);
  noteLoss(lossText(path, Math.max(torn, 1)));
}
