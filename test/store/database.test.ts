import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test } from "vitest";
import { StorageFailure } from "../../src/store/database.ts";
import { openStore } from "../../src/store/store.ts";
import { temporaryPath } from "./folder.ts";

function open() {
  const path = temporaryPath("state.db");
  const { db, messages } = openStore(path);
  const reader = new DatabaseSync(path, { readOnly: true });
  onTestFinished(() => {
    reader.close();
    db.close();
  });
  return {
    db,
    messages,
    add: (text) =>
      db.write(() => messages.add({ kind: "request", sender: "human", recipient: "coder", text }, "queued")),
    onDisk: () =>
      reader
        .prepare("SELECT text FROM messages ORDER BY seq")
        .all()
        .map(({ text }) => text),
  };
}

test("a write that throws leaves nothing, and spares the others of its batch", async () => {
  const { db, messages, add, onDisk } = open();
  add("before");
  const failing = () => {
    add("undone");
    throw new Error("no");
  };
  expect(() => db.write(failing)).toThrow("no");
  add("after");

  await db.durable();
  expect(onDisk()).toEqual(["before", "after"]);
  expect(messages.count("coder", "queued")).toBe(2);
});

test("when the database is full, exactly the writes that were acknowledged are on disk", async () => {
  const { db, messages, add, onDisk } = open();
  db.get(`PRAGMA max_page_count = ${db.get("PRAGMA page_count").page_count + 5}`);
  const accept = async (text) => {
    add(text);
    await db.durable();
    return text;
  };

  const results = await Promise.allSettled(["small", "large".repeat(100_000), "later"].map(accept));

  expect(results[1].reason).toBeInstanceOf(StorageFailure);
  const acknowledged = results.flatMap(({ value }) => value ?? []);
  expect(acknowledged).toContain("later");
  expect(onDisk()).toEqual(acknowledged);
  expect(messages.count("coder", "queued")).toBe(acknowledged.length);
});

test("a reader that repeats a lost write pauses between its tries", async () => {
  const { db, changes } = openStore(":memory:");
  // A deferred constraint fails the commit, as a full disk does.
  db.get("CREATE TABLE lost (name TEXT REFERENCES facts DEFERRABLE INITIALLY DEFERRED)");
  let tries = 0;
  const started = performance.now();

  await changes.until(["topic"], () => {
    db.write(() => {
      db.run("INSERT INTO lost VALUES ('absent')");
      changes.announce("topic");
    });
    return ++tries === 3 || undefined;
  });

  expect(performance.now() - started).toBeGreaterThan(150);
});
