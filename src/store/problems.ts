// Puts SQLite's errors into words.
import { accessSync, closeSync, constants, existsSync, openSync, rmSync, statSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { errnoOf, messageOf } from "../system/failure.ts";
import { storageProblem } from "../system/storage-error.ts";

/** SQLite's primary result codes. */
export const Sqlite = {
  error: 1,
  perm: 3,
  busy: 5,
  locked: 6,
  noMemory: 7,
  readOnly: 8,
  io: 10,
  corrupt: 11,
  full: 13,
  cantOpen: 14,
  notDatabase: 26,
} as const;

const PAGE_BYTES = 4096;

/** Nothing for an error that is not SQLite's. */
export const sqliteCode = (error: unknown): number | undefined =>
  errnoOf(error) === "ERR_SQLITE_ERROR" ? ((error as { errcode?: number }).errcode ?? 0) & 0xff : undefined;

export const isDamage = (error: unknown): boolean =>
  sqliteCode(error) === Sqlite.corrupt || sqliteCode(error) === Sqlite.notDatabase;

/** What is wrong with the fleet's own database, as in "is missing", and the ways on from there. */
export const damageReport = (path: string, fault: string): string =>
  `${path} ${fault}. \`orchestrator restore\` brings back the newest automatic copy, and \`orchestrator restore FILE\` ` +
  `a backup. To start afresh instead, move the folder ${dirname(path)} out of the project.`;

/** One of SQLite's errors on the database at `path`: what it is, and what to do. */
export function databaseProblem(path: string, error: unknown, verb = "write to"): string {
  const because = (cause: string) => `Can't ${verb} ${path}: ${cause}.`;
  const as = (code: string) => storageProblem(path, { code }, verb) as string;
  const fromDisk = () => storageProblem(path, tryWriting(path), verb);
  switch (sqliteCode(error)) {
    case Sqlite.corrupt:
    case Sqlite.notDatabase:
      return damageReport(path, `is damaged (${messageOf(error)})`);
    case Sqlite.busy:
    case Sqlite.locked:
      return `${because("another program has locked it")} Close that program.`;
    case Sqlite.noMemory:
      return because("there is not enough memory");
    case Sqlite.full:
      return fromDisk() ?? as("ENOSPC");
    case Sqlite.io:
      return fromDisk() ?? as("EIO");
    case Sqlite.perm:
    case Sqlite.readOnly:
    case Sqlite.cantOpen:
      return fromDisk() ?? because(messageOf(error));
    default:
      return `${because(messageOf(error))} That is a bug in orchestrator, and no fault of the disk.`;
  }
}

/**
 * SQLite keeps the system's error to itself, and calls a spent quota an I/O error. This gets it from a like write
 * beside the database. It never opens the database itself: closing that would drop SQLite's locks.
 */
function tryWriting(path: string): unknown {
  const [log, probe] = [`${path}-wal`, `${path}-probe-${process.pid}`];
  try {
    for (const file of [path, log, `${path}-shm`].filter(existsSync)) accessSync(file, constants.R_OK | constants.W_OK);
    const file = openSync(probe, "w", 0o600);
    try {
      rmSync(probe);
      // As much as the index of a new log takes, and as far into a file as the log has come.
      const end = statSync(log, { throwIfNoEntry: false })?.size ?? 0;
      for (let page = 0; page < 8; page++)
        writeSync(file, Buffer.alloc(PAGE_BYTES), 0, PAGE_BYTES, end + page * PAGE_BYTES);
    } finally {
      closeSync(file);
    }
    return undefined;
  } catch (error) {
    return error;
  }
}
