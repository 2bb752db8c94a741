import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { MIGRATIONS, migrate } from "../../src/store/migrations.ts";

const FIRST = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')";
const SECOND = "ALTER TABLE notes ADD COLUMN stars INTEGER DEFAULT 3";

const versionOf = (db) => db.prepare("PRAGMA user_version").get().user_version;
const notesIn = (db) => db.prepare("SELECT * FROM notes").all();

test("a new database gets the whole schema and its version", () => {
  const db = new DatabaseSync(":memory:");
  migrate(db, "state.db");
  expect(versionOf(db)).toBe(MIGRATIONS.length);
  expect(db.prepare("SELECT * FROM messages").all()).toEqual([]);
});

test("an older database gets only the steps that it lacks, and keeps its rows", () => {
  const db = new DatabaseSync(":memory:");
  for (const steps of [[FIRST], [FIRST, SECOND], [FIRST, SECOND]]) migrate(db, "state.db", steps);
  expect(versionOf(db)).toBe(2);
  expect(notesIn(db)).toEqual([{ text: "kept", stars: 3 }]);
});

test("a step that fails halfway leaves nothing of itself, and can be run again", () => {
  const db = new DatabaseSync(":memory:");
  expect(() => migrate(db, "state.db", [FIRST, `${SECOND}; DELETE FROM notes; DROP TABLE absent`])).toThrow("absent");
  expect(versionOf(db)).toBe(1);
  expect(notesIn(db)).toEqual([{ text: "kept" }]);

  migrate(db, "state.db", [FIRST, SECOND]);
  expect(notesIn(db)).toEqual([{ text: "kept", stars: 3 }]);
});

test("a newer database is refused with both versions", () => {
  const db = new DatabaseSync(":memory:");
  migrate(db, "state.db", [FIRST, SECOND]);
  expect(() => migrate(db, "state.db", [FIRST])).toThrow(/state\.db.*schema 2.*up to 1/);
  expect(versionOf(db)).toBe(2);
});
