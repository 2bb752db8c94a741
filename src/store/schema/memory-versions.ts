export const MEMORY_VERSIONS = `
-- The texts that memories had before they were replaced or deleted. Each memory numbers its own from 1.
CREATE TABLE memory_versions (
  id TEXT NOT NULL,
  version INTEGER NOT NULL,
  author TEXT NOT NULL,
  at INTEGER NOT NULL,
  state TEXT NOT NULL,
  endedBy TEXT NOT NULL,
  endedAt INTEGER NOT NULL,
  tags TEXT NOT NULL,
  text TEXT NOT NULL,
  PRIMARY KEY (id, version)
) STRICT;`;
