// A restore has two steps. The first changes nothing, and only the second needs the fleet to be down.
import { copyFileSync, existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { agentIndexes, conversationFiles, latestTranscripts } from "../engines/conversation-files.ts";
import { examine } from "../store/integrity.ts";
import { takeLock } from "../store/lock.ts";
import { NewerSchema } from "../store/migrations.ts";
import { holdOpenWork, keepSpending } from "../store/restored.ts";
import { openStore, type Store } from "../store/store.ts";
import { unreadFrom } from "../store/unread-reports.ts";
import { SCHEDULE_SENDER } from "../supervisor/schedules/wording.ts";
import { MAIN } from "../supervisor/wording.ts";
import { badInput, Failure } from "../system/failure.ts";
import { lockPath } from "../system/project.ts";
import { DATABASE, DATABASE_FILES } from "../system/state-files.ts";
import { isOutOfSpace, storageProblem } from "../system/storage-error.ts";
import { formatOf, pack, unpack } from "./archive.ts";
import { listCopies, makeCopiesFolder, timeInName } from "./copies.ts";
import { copyIfPossible } from "./database.ts";
import { publish } from "./drafts.ts";

export interface Staged {
  /** When the state that it holds was saved. */
  savedAt: string;
  /** False for a copy of the database alone, which leaves the transcripts and attachments as they are. */
  withConversations: boolean;
  held: number;
}

export interface Restored {
  /** A backup of what was replaced, if anything was. */
  replaced: string | null;
  /** False if the replaced database could not tell, so that today's spending counts only up to its newest copy. */
  keptSpending: boolean;
}

async function withStore<Result>(path: string, use: (store: Store) => Result): Promise<Result> {
  const store = openStore(path);
  try {
    const result = use(store);
    await store.db.durable();
    return result;
  } finally {
    store.db.close();
  }
}

/** A write to an open file fails with no path, and the user must know which disk to free. */
const throwNamed = (staging: string) => (error: unknown) => {
  throw isOutOfSpace(error) ? new Failure(storageProblem(dirname(staging), error) as string) : error;
};

/** Takes the main agent's unread timed work out of the mailbox, as messages that can be held. */
function recallTimedWork({ db, messages }: Store): void {
  db.write(() => {
    for (const { seq, key, chain, text } of unreadFrom(db, SCHEDULE_SENDER, -1)) {
      db.run("DELETE FROM reports WHERE seq = ?", seq);
      // An earlier restore may have held it too.
      const earlier = messages.withKey(SCHEDULE_SENDER, MAIN, key);
      if (earlier) messages.reopen(earlier.id);
      else messages.add({ kind: "scheduled", sender: SCHEDULE_SENDER, recipient: MAIN, key, chain, text }, "queued");
    }
  });
}

/**
 * A copy of the database does not know of a conversation that a lane has begun since. A lane with held mail keeps the
 * one that it had, which may hold the replies. The main agent's newest may be that of a `chat -m`.
 */
function followConversations({ db, lanes, messages }: Store, stateFolder: string, savedAt: string): void {
  db.write(() => {
    for (const { lane, transcript, writtenAt } of latestTranscripts(stateFolder)) {
      const keepsItsOwn = lane === MAIN || (lanes.get(lane).transcript !== null && messages.hasHeldByRestore(lane));
      if (writtenAt > Date.parse(savedAt) && !keepsItsOwn) lanes.set(lane, "transcript", transcript);
    }
  });
}

function checkStaged(database: string, file: string): void {
  try {
    const { fault } = examine(database, "indexes", file);
    if (fault) throw badInput(`${file} can't be restored: the database in it ${fault}.`);
  } catch (error) {
    throw error instanceof NewerSchema ? badInput(error.message) : error;
  }
}

/** Checks `file`, and makes the state that it holds ready in the empty folder `staging`. */
export async function stage(file: string, staging: string): Promise<Staged> {
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found?.isFile()) throw badInput(`${file} ${found ? "is not a file" : "does not exist"}.`);
  const format = formatOf(file);
  if (!format) throw badInput(`${file} is neither a backup of orchestrator's nor a copy of its database.`);
  const database = join(staging, DATABASE);
  const withConversations = format !== "sqlite";
  if (withConversations) await unpack(file, staging).catch(throwNamed(staging));
  else for (const suffix of ["", "-wal"]) if (existsSync(file + suffix)) copyFileSync(file + suffix, database + suffix);
  const { mtime } = withConversations && existsSync(database) ? statSync(database) : found;
  checkStaged(database, file);
  return {
    savedAt: mtime.toISOString(),
    withConversations,
    held: await withStore(database, (store) => {
      recallTimedWork(store);
      return holdOpenWork(store);
    }),
  };
}

/** Byte for byte, since the database may be damaged. */
async function keepAside(stateFolder: string, staging: string): Promise<string | null> {
  const database = [DATABASE, `${DATABASE}-wal`].filter((name) => existsSync(join(stateFolder, name)));
  const files = [...database, ...conversationFiles(stateFolder)];
  if (files.length === 0) return null;
  const [draft, start] = [join(staging, "replaced"), join(makeCopiesFolder(stateFolder), `replaced-${timeInName()}`)];
  let path = `${start}.tar.gz`;
  for (let number = 2; existsSync(path); number++) path = `${start}-${number}.tar.gz`;
  await pack(stateFolder, files, draft).catch(throwNamed(staging));
  publish(draft, path);
  return path;
}

/** Puts what `stage` has made in the place of the present state. */
export async function replaceState(
  root: string,
  stateFolder: string,
  staging: string,
  { withConversations, savedAt }: Staged,
): Promise<Restored> {
  if (!takeLock(lockPath(root))) throw new Failure("The fleet was started meanwhile, or another restore is running.");
  const [present, staged] = [join(stateFolder, DATABASE), join(staging, DATABASE)];
  // Opening it would make an empty one, if a `wipe` has come in between.
  if (!existsSync(staged)) throw new Failure("The state was wiped meanwhile.");
  const keptSpending = await withStore(staged, (store) => {
    const { db } = store;
    if (!withConversations) followConversations(store, stateFolder, savedAt);
    const [newest] = listCopies(stateFolder);
    if (newest) keepSpending(db, newest.path);
    return keepSpending(db, present);
  });
  const replaced = await keepAside(stateFolder, staging);

  // The database goes first and comes last, so that no fleet starts on a restore that was cut short.
  for (const name of DATABASE_FILES) rmSync(join(stateFolder, name), { force: true });
  if (withConversations) {
    for (const name of [...conversationFiles(stateFolder), ...agentIndexes(stateFolder)])
      rmSync(join(stateFolder, name));
    for (const name of conversationFiles(staging)) {
      mkdirSync(dirname(join(stateFolder, name)), { recursive: true });
      publish(join(staging, name), join(stateFolder, name));
    }
  }
  publish(staged, present);
  // Or the newest copy would be one of the state that was replaced.
  copyIfPossible(stateFolder);
  return { replaced, keptSpending: keptSpending || replaced === null };
}
