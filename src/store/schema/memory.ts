export const MEMORY_TABLES = `
-- Every change gives a memory a new seq, which is also its rowid in memory_words.
CREATE TABLE memories (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  text TEXT NOT NULL,
  tags TEXT NOT NULL,
  author TEXT NOT NULL,
  at INTEGER NOT NULL
);
CREATE INDEX memories_by_time ON memories (at);

CREATE VIRTUAL TABLE memory_words USING fts5(
  words, content = '', contentless_delete = 1,
  tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);

-- Each memory as the remote last had it: what both sides of a merge started from.
CREATE TABLE memory_bases (id TEXT PRIMARY KEY, text TEXT NOT NULL, tags TEXT NOT NULL);

-- Memories that were changed or deleted here since.
CREATE TABLE memory_unsent (id TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE memory_marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
`;
