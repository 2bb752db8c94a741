// What the agent's own transcript can't say about a conversation: why each prompt was sent, and how turns ended.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Outcome } from "../../protocol/lane-methods.ts";
import { SESSIONS } from "../../system/state-files.ts";
import { readJsonLines } from "../json-lines.ts";
import type { Storage } from "../storage.ts";

/** These names are stored, so they never change. All but a request and a steer are hidden from the person. */
export type Purpose = { kind: "request" | "steer"; delivery?: string } | { kind: "resume" | "pass" | "note" };

type Line =
  | { type: "opened"; id: string }
  | { type: "prompt"; id: string; purpose: Purpose }
  /** `names` are the ids of the turn's prompts and deliveries. */
  | { type: "ended"; names: string[]; outcome: Outcome }
  /** So many torn lines have been told of, in this journal and in a transcript that can't be rewritten. */
  | { type: "torn"; lines: number };

const suffixOf = (engine: string): string => `.${engine}.journal`;

export const journalPath = (laneFolder: string, transcript: string, engine: string): string =>
  join(laneFolder, SESSIONS, transcript + suffixOf(engine));

export const hasJournal = (laneFolder: string, transcript: string, engine: string): boolean =>
  existsSync(journalPath(laneFolder, transcript, engine));

/** Our name for the conversation that the agent calls `id`, if we have had it. */
export function transcriptKnownAs(laneFolder: string, id: string, engine: string): string | undefined {
  return readdirSync(join(laneFolder, SESSIONS))
    .filter((name) => name.endsWith(suffixOf(engine)))
    .map((name) => name.slice(0, -suffixOf(engine).length))
    .find((transcript) => new Journal(journalPath(laneFolder, transcript, engine)).id === id);
}

export class Journal {
  readonly path: string;
  /** The agent's name for the conversation. */
  id: string | undefined;
  readonly purposes = new Map<string, Purpose>();
  /** By the id of a prompt or a delivery. */
  readonly endings = new Map<string, Outcome>();
  /** Its own torn lines. */
  readonly torn: number;
  tornAndTold = 0;

  constructor(path: string) {
    this.path = path;
    const { rows, torn } = readJsonLines<Line>(path);
    this.torn = torn;
    for (const line of rows) this.#apply(line);
  }

  /** Nothing may be done on the strength of it until `storage` has written it. */
  write(line: Line, storage: Storage): void {
    // The newline comes first, so that a torn line spoils no other.
    storage.append(this.path, `\n${JSON.stringify(line)}`, { flush: true });
    this.#apply(line);
  }

  #apply(line: Line): void {
    if (line.type === "opened") this.id = line.id;
    else if (line.type === "prompt") this.purposes.set(line.id, line.purpose);
    else if (line.type === "torn") this.tornAndTold = line.lines;
    else for (const name of line.names) this.endings.set(name, line.outcome);
  }
}
