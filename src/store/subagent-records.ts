import type { Database } from "./database.ts";

export interface SubagentRow {
  id: string;
  parent: string;
  /** The parent's turn that waits for it. */
  turn: string;
  profile: string | null;
  /** The message that holds its task. */
  message: string;
}

/** The subagents whose lane is not gone yet, each after its parent. */
export class SubagentRecords {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  all(): SubagentRow[] {
    return this.#db.all("SELECT * FROM subagents ORDER BY rowid");
  }

  put({ id, parent, turn, profile, message }: SubagentRow): void {
    this.#db.run("INSERT INTO subagents VALUES (?, ?, ?, ?, ?)", id, parent, turn, profile, message);
  }

  remove(id: string): void {
    this.#db.run("DELETE FROM subagents WHERE id = ?", id);
  }
}
