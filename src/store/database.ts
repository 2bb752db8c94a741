import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { Failure } from "../system/failure.ts";
import { migrate } from "./migrations.ts";
import { databaseProblem, isDamage, sqliteCode } from "./problems.ts";
import { Statement } from "./statement.ts";

/** Of the event loop, for which a batch stays open while writes keep coming. */
const MOST_TURNS = 4;
const WAL_LIMIT_BYTES = 8 * 1024 * 1024;

/** For `?` in a statement that runs for every message and has an ORDER BY. With a bare one, SQLite plans it anew each time. */
export const TEXT_VALUE = "CAST(? AS TEXT)";

/** The database could not take a write. Nothing of that write was kept. */
export class StorageFailure extends Failure {}

/** The database is damaged or gone, which waiting does not cure. */
export class DamagedDatabase extends StorageFailure {}

/** One of SQLite's errors as a failure that names its cause. Any other error is given back as it is. */
export function namedFailure(path: string, error: unknown, verb: string): unknown {
  if (sqliteCode(error) === undefined) return error;
  return new (isDamage(error) ? DamagedDatabase : StorageFailure)(databaseProblem(path, error, verb));
}

/** Told how a batch ended. It must not write. */
type Settled = (failure: StorageFailure | undefined) => void;

/**
 * SQLite with group commit. Writes that come together share a transaction and so one fsync.
 * Whatever tells the outside world about a write goes through `afterBatch` or `durable`.
 */
export class Database {
  readonly #db: DatabaseSync;
  readonly #path: string;
  readonly #statements = new Map<string, Statement>();
  #batch: Settled[] | undefined;
  #depth = 0;
  #changed = false;
  /** Why the latest write failed, until one succeeds. */
  trouble: string | undefined;
  /** As `trouble`, but it stays until the supervisor has dealt with it. */
  unhandledTrouble: string | undefined;
  /** Set for good once the file is found to be damaged. */
  damage: string | undefined;

  constructor(path: string) {
    this.#path = path;
    try {
      this.#db = new DatabaseSync(path, { timeout: 2000 });
      migrate(this.#db, path);
      this.#db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;
        PRAGMA journal_size_limit = ${WAL_LIMIT_BYTES}`);
    } catch (error) {
      throw namedFailure(path, error, "open");
    }
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    const statement = this.#prepare(sql);
    return statement.prepared.all(...statement.bind(values)) as Row[];
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    const statement = this.#prepare(sql);
    return statement.prepared.get(...statement.bind(values)) as Row | undefined;
  }

  iterate<Row>(sql: string, ...values: SQLInputValue[]): Iterable<Row> {
    const statement = this.#prepare(sql);
    return statement.prepared.iterate(...statement.bind(values)) as Iterable<Row>;
  }

  /** Only inside `write`. Gives the number of rows changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    const changes = Number(this.#run(sql, values).changes);
    this.#changed ||= changes > 0;
    return changes;
  }

  /** As `run`, and gives the new row's id. */
  insert(sql: string, ...values: SQLInputValue[]): number {
    this.#changed = true;
    return Number(this.#run(sql, values).lastInsertRowid);
  }

  /** Applies `change` whole or not at all. It is not on disk yet when this returns. A call inside another is
   * part of that one, which must let its failure through. */
  write<Result>(change: () => Result): Result {
    if (this.#depth > 0) return change();
    this.#depth++;
    try {
      if (!this.#batch) this.#begin();
      this.#run("SAVEPOINT change");
      const result = change();
      this.#run("RELEASE change");
      return result;
    } catch (error) {
      const failure = sqliteCode(error) === undefined ? undefined : this.#failure(error);
      if (this.#db.isTransaction) this.#db.exec("ROLLBACK TO change; RELEASE change");
      // A full disk can make SQLite roll back the whole transaction by itself.
      else if (failure) this.#settle(failure);
      throw failure ?? error;
    } finally {
      this.#depth--;
    }
  }

  /** As `write`, but resolves only once the change is on disk. */
  async commit<Result>(change: () => Result): Promise<Result> {
    const result = this.write(change);
    await this.durable();
    return result;
  }

  /** For a change that nobody waits on, and that a later sweep makes again if storage fails now. */
  attempt(change: () => void): void {
    try {
      this.write(change);
    } catch (error) {
      // Inside another write, the failure is that write's too.
      if (this.#depth > 0 || !(error instanceof StorageFailure)) throw error;
    }
  }

  /** Runs `settled` once the writes so far are on disk or lost; at once if there are none. */
  afterBatch(settled: Settled): void {
    if (this.#batch) this.#batch.push(settled);
    else settled(undefined);
  }

  /** Resolves once the writes so far are on disk. */
  durable(): Promise<void> {
    return new Promise((resolve, reject) => this.afterBatch((failure) => (failure ? reject(failure) : resolve())));
  }

  /** Commits now. A reader calls this first, so that it never shows what might yet be lost. */
  flush(): void {
    if (!this.#batch) return;
    try {
      this.#run("COMMIT");
    } catch (error) {
      if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
      this.#settle(this.#failure(error));
      return;
    }
    if (this.#changed) this.trouble = undefined;
    this.#settle(undefined);
  }

  /** For an error from a read: a failure that names its cause if it is SQLite's, and else the error itself. */
  explain(error: unknown): unknown {
    const named = namedFailure(this.#path, error, "read");
    if (named instanceof DamagedDatabase) this.damage = named.message;
    return named;
  }

  close(): void {
    this.flush();
    this.#db.close();
  }

  #begin(): void {
    this.#run("BEGIN IMMEDIATE");
    this.#batch = [];
    this.#changed = false;
    setImmediate(() => this.#flushOnceQuiet(this.#batch, 0, MOST_TURNS));
  }

  /** Clients that were answered together come back a moment apart, and one fsync should serve them all. */
  #flushOnceQuiet(batch: Settled[] | undefined, seen: number, turns: number): void {
    if (!batch || batch !== this.#batch) return;
    const waiting = batch.length;
    if (waiting === seen || turns === 0) this.flush();
    else setImmediate(() => this.#flushOnceQuiet(batch, waiting, turns - 1));
  }

  #settle(failure: StorageFailure | undefined): void {
    const waiting = this.#batch ?? [];
    this.#batch = undefined;
    for (const settled of waiting) settled(failure);
  }

  #failure(cause: unknown): StorageFailure {
    const problem = databaseProblem(this.#path, cause);
    if (isDamage(cause)) this.damage = problem;
    else this.trouble = this.unhandledTrouble = problem;
    return new StorageFailure(`${problem} Nothing was accepted.`);
  }

  #run(sql: string, values: SQLInputValue[] = []) {
    const statement = this.#prepare(sql);
    return statement.prepared.run(...statement.bind(values));
  }

  #prepare(sql: string): Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = new Statement(this.#db, sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}
