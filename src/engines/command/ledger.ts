import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { replaceFile } from "../../system/replace-file.ts";
import { PRIVATE } from "../../system/state-files.ts";

export type Stage = "begun" | "submitted";

/** How far each open delivery has got. A pane has no transcript, so this is what keeps a message from a second paste. */
export class Ledger {
  readonly #path: string;
  readonly #stages: Map<string, Stage>;

  constructor(laneFolder: string) {
    this.#path = join(laneFolder, PRIVATE, "pasted.json");
    this.#stages = new Map(existsSync(this.#path) ? JSON.parse(readFileSync(this.#path, "utf8")) : []);
  }

  stageOf(delivery: string): Stage | undefined {
    return this.#stages.get(delivery);
  }

  /** On disk when it returns. What is not among `open` is forgotten. */
  record(delivery: string, stage: Stage, open: string[]): void {
    for (const id of this.#stages.keys()) if (!open.includes(id)) this.#stages.delete(id);
    mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
    replaceFile(this.#path, JSON.stringify([...this.#stages.set(delivery, stage)]), { flush: true });
  }
}
