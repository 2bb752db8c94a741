import type { DatabaseSync } from "node:sqlite";
import { Failure } from "../system/failure.ts";
import { BRIDGE_TABLES } from "./schema/bridges.ts";
import { CAUSE_COLUMN } from "./schema/causes.ts";
import { CLUSTER_TABLES } from "./schema/cluster.ts";
import { CORE_TABLES } from "./schema/core.ts";
import { DISPATCH_TABLES } from "./schema/dispatch.ts";
import { HISTORY_INDEXES } from "./schema/history.ts";
import { MEMORY_TABLES } from "./schema/memory.ts";
import { MEMORY_VERSIONS } from "./schema/memory-versions.ts";
import { RESTORED_COLUMN } from "./schema/restores.ts";
import { SCHEDULE_TABLES } from "./schema/schedule.ts";
import { KEY_COST_COLUMN } from "./schema/spending.ts";
import { WORKTREE_TABLES } from "./schema/worktrees.ts";

/** Entry n takes the schema from version n to n + 1. A released entry is never edited: add another. */
export const MIGRATIONS: readonly string[] = [
  CORE_TABLES + MEMORY_TABLES + SCHEDULE_TABLES,
  [DISPATCH_TABLES, BRIDGE_TABLES, CAUSE_COLUMN, CLUSTER_TABLES, WORKTREE_TABLES, HISTORY_INDEXES].join(""),
  KEY_COST_COLUMN + MEMORY_VERSIONS + RESTORED_COLUMN,
];

export class NewerSchema extends Failure {}

/** How many of the migrations a database has had. A newer database is refused. */
export function schemaVersion(db: DatabaseSync, path: string, migrations = MIGRATIONS): number {
  const version = Number(db.prepare("PRAGMA user_version").get()?.user_version);
  if (version > migrations.length) {
    throw new NewerSchema(
      `${path} was written by a newer orchestrator (schema ${version}; this one knows up to ${migrations.length}). ` +
        "Upgrade orchestrator. Nothing was changed.",
    );
  }
  return version;
}

/** Brings the schema up to date, each step whole or not at all. A newer database is refused untouched. */
export function migrate(db: DatabaseSync, path: string, migrations = MIGRATIONS): void {
  const version = schemaVersion(db, path, migrations);
  for (const [index, migration] of migrations.entries()) {
    if (index < version) continue;
    try {
      db.exec(`BEGIN; ${migration}; PRAGMA user_version = ${index + 1}; COMMIT`);
    } finally {
      if (db.isTransaction) db.exec("ROLLBACK");
    }
  }
}
