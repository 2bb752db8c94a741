import { execFileSync } from "node:child_process";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test } from "vitest";
import { Database } from "../../src/store/database.ts";
import { databaseProblem, Sqlite } from "../../src/store/problems.ts";
import { explainError } from "../../src/system/storage-error.ts";
import { checkout } from "../rig/paths.ts";
import { temporaryPath } from "./folder.ts";

function open() {
  const path = temporaryPath("state.db");
  const db = new Database(path);
  onTestFinished(() => db.close());
  return { path, db, run: (sql: string, ...values: string[]) => db.commit(() => db.run(sql, ...values)) };
}

test("a bug is called a bug, and costs its own write alone", async () => {
  const { db, run } = open();
  await expect(run("INSERT INTO facts VALUES (?, ?)", "a", "b", "c")).rejects.toThrow(
    /column index out of range\. That is a bug in orchestrator, and no fault of the disk\. Nothing was accepted\.$/,
  );
  await run("INSERT INTO facts VALUES (?2, ?1 || ?1)", "b", "a");
  expect(db.all("SELECT * FROM facts")).toEqual([{ name: "a", value: "bb" }]);
  expect(db.trouble).toBeUndefined();
});

test("a lock is called a lock", async () => {
  const { path, db, run } = open();
  db.get("PRAGMA busy_timeout = 0");
  const other = new DatabaseSync(path);
  other.exec("BEGIN IMMEDIATE");
  await expect(run("DELETE FROM facts")).rejects.toThrow("another program has locked it");
  other.close();
});

const WRITE = `
  const { Database } = await import(${JSON.stringify(join(checkout, "src/store/database.ts"))});
  try {
    const db = new Database(process.argv[1]);
    await db.commit(() => db.run("INSERT INTO facts VALUES ('a', hex(randomblob(100000)))"));
  } catch (error) {
    console.log(error.message);
  }`;

test.runIf(process.platform === "linux").each([
  [
    "the disk is read-only",
    'unshare --map-root-user --mount sh -c \'mount --bind -o ro "$FOLDER" "$FOLDER" && "$@"\' - "$@"',
  ],
  // In a namespace with no users, even root is bound by modes.
  ["permission is denied", 'chmod 400 "$FOLDER/state.db" && unshare --user "$@"'],
  ["the limit on a file's size is reached", 'prlimit --fsize=50000 "$@"'],
])("what SQLite does not tell is found out: %s", (cause, script) => {
  const path = temporaryPath("state.db");
  new Database(path).close();
  const writer = [process.execPath, "--no-warnings", "--input-type=module", "-e", WRITE, path];
  const said = execFileSync("sh", ["-c", script, "-", ...writer], { env: { ...process.env, FOLDER: dirname(path) } });
  expect(String(said)).toContain(`${path}: ${cause}.`);
});

test("an I/O error that a like write does not meet is called one", () => {
  const error = { code: "ERR_SQLITE_ERROR", errcode: Sqlite.io | (3 << 8) };
  expect(databaseProblem(temporaryPath("state.db"), error)).toContain("the disk reports an I/O error");
});

test("a spent quota, which Node has no name for, is named, and an error that is no disk's is left alone", () => {
  const error = (fields: object) => Object.assign(new Error("as it was"), fields);
  expect(explainError(error({ code: "UNKNOWN", errno: -constants.errno.EDQUOT, path: "/a" }))).toBe(
    "Can't write to /a: your disk quota is used up. Free some space there.",
  );
  expect(explainError(error({ code: "EACCES", syscall: "open", path: "/a" }))).toMatch(/^Can't use \/a: permission/);
  expect(explainError(error({ code: "EACCES", syscall: "spawn tmux", path: "tmux" }))).toBe("as it was");
  expect(explainError(error({ code: "EPERM", syscall: "kill" }))).toBe("as it was");
});
