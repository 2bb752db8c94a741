import type { Database } from "./database.ts";
import type { MessageRow } from "./messages.ts";

/** A chain's requests, and how often their count has been started again. */
export type ChainCount = [round: number, requests: number];

/** What each chain has used of maxChainMessages, and the mail that is held for it. */
export class Chains {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Requests that a chain has made since it began or was last resumed. */
  requests(chain: string): number {
    return this.countOf(chain)[1];
  }

  countOf(chain: string): ChainCount {
    const row = this.#db.get<{ round: number; requests: number }>("SELECT * FROM chains WHERE id = ?", chain);
    // A chain has no row until a lane adds to it; the prompt that began it is its first request.
    return [row?.round ?? 0, row?.requests ?? 1];
  }

  setRequests(chain: string, requests: number): void {
    // A count that starts again begins a round, by which another machine knows it for the later one.
    const sql = `INSERT INTO chains (id, requests) VALUES (?1, ?2)
       ON CONFLICT DO UPDATE SET round = round + (?2 < requests), requests = ?2`;
    this.#db.run(sql, chain, requests);
  }

  /** Keeps the later of another machine's count and ours. */
  mergeCount(chain: string, [round, requests]: ChainCount): void {
    if (round === 0 && requests === 1) return;
    this.#db.run(
      `INSERT INTO chains (id, round, requests) VALUES (?, ?, ?) ON CONFLICT DO UPDATE
       SET round = excluded.round, requests = excluded.requests
       WHERE (excluded.round, excluded.requests) > (round, requests)`,
      chain,
      round,
      requests,
    );
  }

  /** The held mail of each chain in which one of these workers has some, sent or to be received. */
  heldAround(workers: string[]): MessageRow[] {
    return this.#db.all(
      `SELECT * FROM messages WHERE state = 'held' AND NOT restored AND chain IN (
         SELECT chain FROM messages, json_each(?) AS one WHERE state = 'held' AND one.value IN (sender, recipient)
       ) ORDER BY seq`,
      JSON.stringify(workers),
    );
  }

  heldIn(chain: string): MessageRow[] {
    return this.#db.all(
      "SELECT * FROM messages WHERE chain = ? AND state = 'held' AND NOT restored ORDER BY seq",
      chain,
    );
  }
}
