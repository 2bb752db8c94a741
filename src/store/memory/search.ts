// Ranks by the rarity of the words that match. FTS5's own bm25() reads every match of every word, which for common
// words would hold up the supervisor, so each look-up here is bounded.
import type { Database } from "../database.ts";
import { queryWords, tagWord } from "./words.ts";

const QUERY_CHARACTERS = 2000;
const QUERY_WORDS = 32;
/** A word with more matches than this is common, and only its newest matches are read. */
const MATCHES_READ = 400;
const COMMON_WORDS = 4;
/** How many of the best are then weighed by their length as well. */
const SHORTLIST = 100;
/** A memory of this many characters scores three quarters of what the shortest does. */
const LONG_TEXT = 1000;

const quoted = (word: string): string => `"${word}"`;
const joined = (words: { phrase: string }[], operator: "AND" | "OR"): string =>
  `(${words.map(({ phrase }) => phrase).join(` ${operator} `)})`;

function newestMatches(db: Database, conditions: string[], limit: number): number[] {
  const row = db.get<{ seqs: string }>(
    `SELECT json_group_array(rowid) AS seqs
     FROM (SELECT rowid FROM memory_words WHERE memory_words MATCH ? ORDER BY rowid DESC LIMIT ?)`,
    conditions.join(" AND "),
    limit,
  );
  return JSON.parse(row?.seqs ?? "[]");
}

function scoresOf(db: Database, query: string, filters: string[]): Map<number, number> {
  const matching = (...conditions: string[]) => newestMatches(db, [...conditions, ...filters], MATCHES_READ);
  const newest = db.get<{ seq: number }>("SELECT max(seq) AS seq FROM memories")?.seq ?? 0;
  const words = queryWords(query.slice(0, QUERY_CHARACTERS))
    .slice(0, QUERY_WORDS)
    .map((word) => {
      const phrase = quoted(word);
      const seqs = matching(phrase);
      const common = seqs.length === MATCHES_READ;
      // How far back a common word's matches reach tells how common it is.
      const among = common ? newest - Math.min(...seqs) + 1 : newest;
      return { phrase, seqs, common, weight: Math.log(1 + among / seqs.length) };
    })
    .filter(({ seqs }) => seqs.length > 0)
    .sort((a, b) => b.weight - a.weight);
  const rare = words.filter(({ common }) => !common);
  const common = words.filter(({ common }) => common).slice(0, COMMON_WORDS);

  // Older memories still get credit for common words if they have them all, or have one of the rarest words too.
  const withAll = common.length > 1 ? matching(joined(common, "AND")) : [];
  const rarest = rare.slice(0, COMMON_WORDS);
  for (const word of common) {
    word.seqs.push(...withAll, ...(rarest.length > 0 ? matching(joined(rarest, "OR"), word.phrase) : []));
  }

  const scores = new Map<number, number>();
  for (const { seqs, weight } of [...rare, ...common]) {
    for (const seq of new Set(seqs)) scores.set(seq, (scores.get(seq) ?? 0) + weight);
  }
  return scores;
}

const bestOf = (scores: [seq: number, score: number][], count: number) =>
  scores.sort((a, b) => b[1] - a[1] || b[0] - a[0]).slice(0, count);

/** The seqs of the best matches that have all the tags, best first. With no query, those changed last. */
export function searchIndex(db: Database, query: string, tags: string[], limit: number): number[] {
  const filters = tags.map((tag) => quoted(tagWord(tag)));
  if (query === "") return newestMatches(db, filters, limit);
  const shortlist = bestOf([...scoresOf(db, query, filters)], Math.max(limit, SHORTLIST));
  const weighed = shortlist.map(([seq, score]): [number, number] => {
    const size = db.get<{ size: number }>("SELECT length(text) AS size FROM memories WHERE seq = ?", seq)?.size ?? 0;
    return [seq, score * (1 + LONG_TEXT / (LONG_TEXT + size))];
  });
  return bestOf(weighed, limit).map(([seq]) => seq);
}
