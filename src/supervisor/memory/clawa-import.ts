import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { Memory } from "../../protocol/memory-methods.ts";
import { tidyTags, tidyText } from "../../store/memories.ts";
import type { Store } from "../../store/store.ts";
import { messageOf } from "../../system/failure.ts";
import { MEMORY_IMPORT } from "../../system/state-files.ts";
import { writing } from "../../system/write-failure.ts";
import type { Place } from "../setup/place.ts";

const CLAWA_DATABASE = ".pi/clawa-memory.sqlite";

type Row = Record<string, unknown>;

/** SQLite makes files beside a database even to read it, and may finish its journal. So a copy is read. */
function readRows(database: string, scratch: string): Row[] {
  const original = realpathSync(database);
  const copy = join(scratch, "copy");
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch);
  let db: DatabaseSync | undefined;
  try {
    for (const suffix of ["", "-wal", "-journal"]) {
      const stats = statSync(original + suffix, { throwIfNoEntry: false });
      if (stats && !stats.isFile()) throw new Error(`${original + suffix} is not a regular file`);
      const bytes = stats && readFileSync(original + suffix);
      if (bytes) writing(copy + suffix, () => writeFileSync(copy + suffix, bytes));
    }
    db = new DatabaseSync(copy);
    // A view could give rows without end.
    if (db.prepare("PRAGMA table_list(memories)").get()?.type !== "table")
      throw new Error("it has no table of memories");
    return db.prepare("SELECT id, ts, text, tags FROM memories ORDER BY ts, id").all();
  } finally {
    db?.close();
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** What is not a JSON list is read as tags with commas between them. */
function tagsIn(stored: unknown): string[] {
  const text = String(stored ?? "");
  try {
    return tidyTags((JSON.parse(text) ?? []).map(String));
  } catch {
    return tidyTags(text.split(","));
  }
}

function memoryOf({ id, ts, text, tags }: Row): Memory {
  // Copies of one database give the same ids on every machine, and different databases give different ones.
  const digest = createHash("sha256").update(`${ts} ${text}`).digest("hex").slice(0, 8);
  return {
    // It becomes a file's name.
    id: `clawa-${String(id).replace(/\W/g, "").slice(0, 40)}-${digest}`,
    text: tidyText(String(text ?? "")),
    tags: tagsIn(tags),
    author: "pi-clawa",
    at: new Date(new Date(Number(ts)).getTime() || 0).toISOString(),
  };
}

/** Takes in the project's pi-clawa memories, whole and only once. A failure is an event, and the next start retries. */
export function importClawaMemories({ db, memories, events }: Store, { root, stateFolder }: Place): void {
  const database = join(root, CLAWA_DATABASE);
  if (memories.mark("imported") || !existsSync(database)) return;
  try {
    const found = readRows(database, join(stateFolder, MEMORY_IMPORT))
      .map(memoryOf)
      .filter(({ id, text }) => text !== "" && !memories.get(id));
    db.write(() => {
      for (const memory of found) memories.put(memory);
      memories.setMark("imported", new Date().toISOString());
      events.add({ type: "memory", detail: `imported ${found.length} from ${CLAWA_DATABASE}` });
    });
  } catch (error) {
    events.add({ type: "memory", detail: `can't import ${CLAWA_DATABASE}: ${messageOf(error)}` });
  }
}
