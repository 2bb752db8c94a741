import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";

/** A prepared statement whose parameters are all `?`, or all numbered like `?1`. */
export class Statement {
  readonly prepared: StatementSync;
  readonly #numbered: [name: string, index: number][];

  constructor(db: DatabaseSync, sql: string) {
    this.prepared = db.prepare(sql);
    this.#numbered = [...new Set(sql.match(/\?\d+/g))].map((name) => [name, Number(name.slice(1)) - 1]);
  }

  /** The arguments that bind these values. Node 22.19 and 24.4 take `?1` for a name, and won't bind it by position. */
  bind(values: SQLInputValue[]): SQLInputValue[] {
    if (this.#numbered.length === 0) return values;
    const named: Record<string, SQLInputValue | undefined> = {};
    for (const [name, index] of this.#numbered) named[name] = values[index];
    return [named as unknown as SQLInputValue];
  }
}
