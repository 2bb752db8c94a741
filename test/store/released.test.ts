import { createHash } from "node:crypto";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { MIGRATIONS, migrate } from "../../src/store/migrations.ts";
import { openStore } from "../../src/store/store.ts";
import { temporaryPath } from "./folder.ts";

const RELEASED = [
  "59a60232db1f67f2388301ee83020124ee8b643c08d6cc09b908929daffd1d21",
  "370317907110403765226db2bf4cf5d69e56196c5ea079277dd8eeda9ba16525",
];

test("a released migration never changes", () => {
  const digests = MIGRATIONS.slice(0, RELEASED.length).map((sql) => createHash("sha256").update(sql).digest("hex"));
  expect(digests).toEqual(RELEASED);
});

test("a database of schema 1 opens with every row, and its keys, counts and chains still hold", () => {
  const path = temporaryPath("state.db");
  const old = new DatabaseSync(path);
  migrate(old, path, MIGRATIONS.slice(0, 1));
  old.exec(`
    INSERT INTO messages (id, kind, sender, recipient, chain, key, steer, fresh, state, createdAt, reply, text) VALUES
      ('m1', 'request', 'human', 'lead', 'm1', 'once', 0, 0, 'done', 1000, 'on it', 'plan'),
      ('m2', 'request', 'lead', 'coder', 'm1', 'call', 0, 0, 'queued', 2000, NULL, 'build');
    INSERT INTO chains VALUES ('m1', 2);
    INSERT INTO lanes (id, transcript) VALUES ('lead', 'first.jsonl');
    INSERT INTO reports (id, worker, key, chain, at, text) VALUES ('r1', 'lead', 'm1#1', 'm1', 1500, 'on it');
    INSERT INTO events (at, type, worker, message, detail) VALUES (1000, 'queued', 'lead', 'm1', 'from human: plan');
    INSERT INTO usage VALUES ('2030-01-01', 'lead', 'local/m', 1, 10, 2, NULL);
    INSERT INTO facts VALUES ('mailRead', '1')`);
  const tables = old.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'").all();
  const rowsOf = (read) => tables.map(({ name }) => read(`SELECT * FROM ${name}`).map((row) => ({ ...row })));
  const before = rowsOf((sql) => old.prepare(sql).all());
  old.close();

  const { db, messages, chains } = openStore(path);
  expect(rowsOf((sql) => db.all(sql))).toMatchObject(before);
  expect(messages.withKey("human", "lead", "once")).toMatchObject({ id: "m1", reply: "on it" });
  expect([messages.next("coder").id, messages.count("coder", "queued"), chains.requests("m1")]).toEqual(["m2", 1, 2]);
  expect(messages.awaitedBy("lead")).toMatchObject([{ id: "m2" }]);
  db.close();
});
