import { closeSync, existsSync, openSync, readdirSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { afterEach, expect, test, vi } from "vitest";
import { MIGRATIONS, migrate } from "../../src/store/migrations.ts";
import { inventoryOf, resetDatabase } from "../../src/store/reset.ts";
import { openStore } from "../../src/store/store.ts";
import { localDay } from "../../src/system/calendar.ts";
import { temporaryPath } from "../store/folder.ts";

afterEach(() => void vi.unstubAllEnvs());

function usedDatabase(): string {
  const path = temporaryPath("state.db");
  const { db, usage, memories, messages } = openStore(path);
  db.write(() => {
    usage.add("a", { process: "p", seq: 1, model: "m", input: 90, output: 10, cost: 2 });
    db.run("INSERT INTO usage (day, worker, model, responses, input, output) VALUES ('2001-01-01', 'a', 'm', 1, 1, 1)");
    messages.add({ kind: "request", sender: "human", recipient: "a", text: "marker" }, "queued");
    for (const text of ["zebra", "zebras graze"])
      memories.put({ id: "m", text, tags: ["t"], author: "human", at: new Date().toISOString() });
  });
  db.close();
  return path;
}

function reset(path: string, memories = true) {
  resetDatabase(path, { memories, spendingFrom: inventoryOf(path).spendingFrom });
  expect(readdirSync(dirname(path))).toEqual(["state.db"]);
  const store = openStore(path);
  const left = {
    spent: store.usage.spentToday("a"),
    days: store.usage.list().length,
    found: store.memories.find({ query: "grazing", tags: ["t"], limit: 5 }).length,
    versions: store.memories.history("m").length,
  };
  store.db.close();
  return left;
}

const SPENT = { fleet: { tokens: 100, dollars: 2 }, own: { tokens: 100, dollars: 2 }, keyDollars: 2 };

test("keeps what budgets count, and memories with their index and history unless told otherwise", () => {
  const path = usedDatabase();
  expect(inventoryOf(path)).toMatchObject({
    history: { messages: 1, open: 1 },
    memories: { current: [{ id: "m", excerpt: "zebras graze" }], earlierTexts: 1 },
  });
  expect(reset(path)).toMatchObject({ spent: SPENT, days: 1, found: 1, versions: 2 });
  expect(readFileSync(path).includes("marker")).toBe(false);
  expect(reset(path, false)).toMatchObject({ spent: SPENT, days: 1, found: 0, versions: 0 });
  expect(readFileSync(path).includes("zebra")).toBe(false);
});

test("a wipe from a time zone that is a day ahead keeps the fleet's count", () => {
  vi.stubEnv("TZ", "Etc/GMT+12");
  const [path, day] = [usedDatabase(), localDay(new Date())];
  vi.stubEnv("TZ", "Etc/GMT-14");
  expect(localDay(new Date())).not.toBe(day);
  expect(inventoryOf(path).spendingFrom).toBe(day);
});

test("damage to what goes costs nothing of what stays, and a file that is no database is told apart", () => {
  const path = usedDatabase();
  const db = new DatabaseSync(path);
  const pages = db
    .prepare("SELECT rootpage FROM sqlite_schema WHERE tbl_name IN ('reports', 'messages') AND rootpage")
    .all();
  const size = Number(db.prepare("PRAGMA page_size").get()?.page_size);
  db.close();
  const file = openSync(path, "r+");
  for (const { rootpage } of pages) writeSync(file, Buffer.alloc(size), 0, size, (Number(rootpage) - 1) * size);
  closeSync(file);
  expect(inventoryOf(path)).toMatchObject({ history: undefined, problem: expect.stringContaining("damaged") });
  expect(reset(path)).toMatchObject({ spent: SPENT, days: 1, found: 1, versions: 2 });

  for (const content of ["", "no database ".repeat(100)]) {
    writeFileSync(path, content);
    expect(inventoryOf(path)).toEqual({ problem: expect.stringContaining("damaged") });
    resetDatabase(path, { memories: false, spendingFrom: undefined });
    expect(existsSync(path)).toBe(false);
  }
});

test.each([1, 2])("keeps the spending and memories of schema %i", (version) => {
  const path = temporaryPath("state.db");
  const old = new DatabaseSync(path);
  migrate(old, path, MIGRATIONS.slice(0, version));
  old.exec(`INSERT INTO usage VALUES ('${localDay(new Date())}', 'a', 'm', 1, 90, 10, 2);
    INSERT INTO memories VALUES (7, 'm', 'zebras graze', '["t"]', 'human', 1000)`);
  old.close();
  expect(reset(path)).toMatchObject({ spent: { ...SPENT, keyDollars: 0 }, days: 1, found: 1, versions: 1 });
});
