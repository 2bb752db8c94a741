import type { Message, MessageState, Page } from "../protocol/methods.ts";
import { type Database, TEXT_VALUE } from "./database.ts";
import { newId } from "./ids.ts";
import { PAGE_ROWS, takePage } from "./paging.ts";

export interface MessageRow {
  seq: number;
  id: string;
  /** An `outcome` tells a lane how its own request ended. A `startup` prompt goes ahead of the queue. A `task` is a subagent's. */
  kind: "request" | "outcome" | "startup" | "scheduled" | "task";
  sender: string;
  recipient: string;
  /** The pool that it was sent to, once one of its lanes has taken it. */
  pool: string | null;
  /** In a cluster: the host that it came from, or the one that runs it. Either has a copy. */
  origin: string | null;
  target: string | null;
  chain: string;
  /** Makes a repeat harmless. It is unique for each sender and recipient. */
  key: string | null;
  steer: 0 | 1;
  fresh: 0 | 1;
  state: MessageState;
  /** Raised by `retry`. */
  attempt: number;
  /** Deaths of its lane since it last made progress. */
  crashes: number;
  /** It was open in the state that `restore` brought back, and is or was held for that. */
  restored: 0 | 1;
  createdAt: number;
  cutOffBy: string | null;
  cached: 0 | 1;
  /** Its attachments' paths within the lane's folder, as JSON. */
  files: string | null;
  error: string | null;
  reply: string | null;
  text: string;
}

export type NewMessage = Pick<MessageRow, "kind" | "sender" | "recipient" | "text"> & {
  /** Without one, the message starts a chain. */
  chain?: string;
  /** The message that led to it. */
  cause?: string;
  key?: string;
  steer?: boolean;
  fresh?: boolean;
  files?: string[];
  /** For a scheduled one: when it came due. */
  dueAt?: number | null;
  /** For one that another machine has accepted. */
  crossed?: { origin: string; id: string; attempt: number };
};

export type Ending = Pick<MessageRow, "state"> &
  Partial<Pick<MessageRow, "reply" | "cutOffBy" | "error">> & { cached?: boolean };

const UNTOUCHED = { pool: null, crashes: 0, restored: 0, cutOffBy: null, cached: 0, error: null, reply: null } as const;

const OPEN = "state IN ('queued', 'held', 'running')";
const HELD_BY_RESTORE = "state = 'held' AND recipient = ? AND restored";
/** Always true. It lets a search by recipient use the index that begins with the state. */
export const ANY_STATE = "state IN ('queued', 'held', 'running', 'done', 'failed', 'cancelled')";

// What a page is taken from: the messages after ?1, for the workers in ?2.
const ALL_SEQS = "SELECT seq FROM messages WHERE seq > ?1 AND ?2 IS NULL";
const OPEN_SEQS = `SELECT seq FROM messages INDEXED BY messages_by_state
  WHERE ${OPEN} AND seq > ?1 AND (?2 IS NULL OR recipient IN (SELECT value FROM json_each(?2)))`;
/** The index has a run in `seq` order for each state, worker and rank. Only the next page of each run can matter. */
const SEQS_OF_WORKERS = `SELECT near.seq FROM json_each(?2) AS one, message_counts AS run, json_each('[0, 1]') AS rank, messages AS near
  WHERE run.recipient = one.value AND near.seq IN (
    SELECT seq FROM messages WHERE state = run.state AND recipient = run.recipient AND (kind != 'startup') = rank.value
    AND seq > ?1 ORDER BY seq LIMIT ${PAGE_ROWS + 1})`;

export const isOpen = ({ state }: Pick<MessageRow, "state">): boolean =>
  state === "queued" || state === "held" || state === "running";

export const publicMessage = (row: MessageRow): Message => ({
  id: row.id,
  from: row.sender,
  to: row.recipient,
  text: row.text,
  state: row.state,
  reply: row.reply,
  cutOffBy: row.cutOffBy,
  cached: row.cached === 1,
  error: row.error,
  chain: row.chain,
  at: new Date(row.createdAt).toISOString(),
});

/** Every message, from `send` to its outcome. The rules for moving between states are the supervisor's. */
export class Messages {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add(message: NewMessage, state: "queued" | "held", target: string | null = null): MessageRow {
    const { kind, sender, recipient, text, key = null } = message;
    const { id = newId(), origin = null, attempt = 1 } = message.crossed ?? {};
    const createdAt = Date.now();
    const [steer, fresh] = [message.steer ? 1 : 0, message.fresh ? 1 : 0] as const;
    const [chain, files] = [message.chain ?? id, message.files?.length ? JSON.stringify(message.files) : null];
    // Reading the row back would take as long as writing it.
    const seq = this.#db.insert(
      `INSERT INTO messages (id, kind, sender, recipient, chain, key, steer, fresh, state, createdAt, files, text,
         cause, origin, target, attempt)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[id, kind, sender, recipient, chain, key, steer, fresh, state, createdAt, files, text],
      ...[message.cause ?? null, origin, target, attempt],
    );
    const given = { kind, sender, recipient, chain, key, steer, fresh, files, text };
    return { seq, id, state, createdAt, origin, target, attempt, ...given, ...UNTOUCHED };
  }

  release(id: string): void {
    this.#db.run("UPDATE messages SET state = 'queued' WHERE id = ?", id);
  }

  /**
   * For a database that is being restored. Gives how many messages it holds. What another machine runs goes on, since
   * that machine knows a repeat. A startup prompt comes again with its lane, and a subagent's task with its parent.
   */
  holdOpen(): number {
    this.#db.run(
      `UPDATE messages SET state = 'cancelled', error = 'The state was restored.', endedAt = ?
       WHERE ${OPEN} AND kind IN ('startup', 'task')`,
      Date.now(),
    );
    return this.#db.run(
      `UPDATE messages SET state = 'held', restored = 1, crashes = 0 WHERE ${OPEN} AND target IS NULL`,
    );
  }

  markRestored(id: string): void {
    this.#db.run("UPDATE messages SET restored = 1 WHERE id = ?", id);
  }

  heldByRestore(recipient: string): MessageRow[] {
    return this.#where(`${HELD_BY_RESTORE} ORDER BY seq`, recipient);
  }

  hasHeldByRestore(recipient: string): boolean {
    return this.#first(HELD_BY_RESTORE, recipient) !== undefined;
  }

  take({ id, recipient, pool }: MessageRow, lane: string): void {
    const sql = "UPDATE messages SET state = 'running', recipient = ?, pool = ? WHERE id = ?";
    this.#db.run(sql, lane, recipient === lane ? pool : recipient, id);
  }

  /** Queues it again under the name that it was sent to. */
  handBack(id: string): void {
    const sql = `UPDATE messages SET state = 'queued', recipient = coalesce(pool, recipient), pool = NULL, crashes = 0
       WHERE id = ?`;
    this.#db.run(sql, id);
  }

  end(id: string, { state, reply = null, cutOffBy = null, error = null, cached = false }: Ending): void {
    const sql =
      "UPDATE messages SET state = ?, reply = ?, cutOffBy = ?, error = ?, cached = ?, endedAt = ? WHERE id = ?";
    this.#db.run(sql, state, reply, cutOffBy, error, Number(cached), Date.now(), id);
  }

  reopen(id: string): void {
    this.#db.run(
      `UPDATE messages SET state = 'queued', attempt = attempt + 1, crashes = 0, restored = 0, error = NULL, endedAt = NULL
       WHERE id = ?`,
      id,
    );
  }

  setTarget(id: string, host: string | null): void {
    this.#db.run("UPDATE messages SET target = ?1 WHERE id = ?2 AND target IS NOT ?1", host, id);
  }

  countCrash(recipient: string): void {
    this.#db.run("UPDATE messages SET crashes = crashes + 1 WHERE state = 'running' AND recipient = ?", recipient);
  }

  forgetCrashes(recipient: string): void {
    this.#db.run(
      "UPDATE messages SET crashes = 0 WHERE state = 'running' AND recipient = ? AND crashes > 0",
      recipient,
    );
  }

  get(id: string): MessageRow | undefined {
    return this.#first("id = ?", id);
  }

  withKey(sender: string, recipient: string, key: string): MessageRow | undefined {
    return this.#first("sender = ? AND coalesce(pool, recipient) = ? AND key = ?", sender, recipient, key);
  }

  next(recipient: string): MessageRow | undefined {
    return this.#first(`state = 'queued' AND recipient = ${TEXT_VALUE} ORDER BY kind != 'startup', seq`, recipient);
  }

  steers(recipient: string): MessageRow[] {
    const sql =
      "SELECT * FROM messages INDEXED BY messages_steering WHERE steer AND state = 'queued' AND recipient = ?";
    return this.#db.all(sql, recipient);
  }

  /** The message that started the turn comes first, then its steers. */
  running(recipient: string): MessageRow[] {
    return this.#where(`state = 'running' AND recipient = ${TEXT_VALUE} ORDER BY steer, seq`, recipient);
  }

  /** Kept by triggers, so it costs the same however long the queue is. */
  count(recipient: string, state: MessageState): number {
    const sql = "SELECT count FROM message_counts WHERE recipient = ? AND state = ?";
    return this.#db.get<{ count: number }>(sql, recipient, state)?.count ?? 0;
  }

  /** Queued or held. */
  waiting(recipient: string): number {
    const sql = "SELECT total(count) AS count FROM message_counts WHERE recipient = ? AND state IN ('queued', 'held')";
    return this.#db.get<{ count: number }>(sql, recipient)?.count ?? 0;
  }

  total(recipient: string): number {
    const sql = "SELECT total(count) AS count FROM message_counts WHERE recipient = ?";
    return this.#db.get<{ count: number }>(sql, recipient)?.count ?? 0;
  }

  open(recipient: string): MessageRow[] {
    return this.#where(`${OPEN} AND recipient = ? ORDER BY seq`, recipient);
  }

  hasOpenStartup(recipient: string): boolean {
    return this.#first(`${OPEN} AND recipient = ? AND (kind != 'startup') = 0`, recipient) !== undefined;
  }

  latestFailure(recipient: string): MessageRow | undefined {
    return this.#first("state = 'failed' AND recipient = ? ORDER BY endedAt DESC", recipient);
  }

  failed(): MessageRow[] {
    return this.#where("state = 'failed' AND kind != 'task' AND origin IS NULL ORDER BY seq");
  }

  /** A lane's own requests that have not ended. */
  awaitedBy(sender: string): MessageRow[] {
    return this.#where(
      `sender = ${TEXT_VALUE} AND sender != 'human' AND ${OPEN} AND kind = 'request' ORDER BY seq LIMIT 20`,
      sender,
    );
  }

  openInChain(chain: string): Pick<MessageRow, "recipient" | "state">[] {
    return this.#db.all(`SELECT DISTINCT recipient, state FROM messages WHERE chain = ? AND ${OPEN}`, chain);
  }

  inChain(chain: string): MessageRow[] {
    return this.#where("chain = ? ORDER BY endedAt, seq", chain);
  }

  page({ workers, all, after = 0 }: { workers?: string[]; all?: boolean; after?: number }): Page<MessageRow> {
    const seqs = !all ? OPEN_SEQS : workers ? SEQS_OF_WORKERS : ALL_SEQS;
    const sql = `SELECT * FROM messages WHERE seq IN (${seqs} ORDER BY seq LIMIT ${PAGE_ROWS + 1}) ORDER BY seq`;
    return takePage(this.#db.iterate<MessageRow>(sql, after, workers ? JSON.stringify(workers) : null), after);
  }

  #first(clause: string, ...values: string[]): MessageRow | undefined {
    return this.#db.get(`SELECT * FROM messages WHERE ${clause} LIMIT 1`, ...values);
  }

  #where(clause: string, ...values: string[]): MessageRow[] {
    return this.#db.all(`SELECT * FROM messages WHERE ${clause}`, ...values);
  }
}
