export const CORE_TABLES = `
   CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

   CREATE TABLE lanes (id TEXT PRIMARY KEY, life TEXT, transcript TEXT, flags TEXT, failures INTEGER NOT NULL DEFAULT 0) STRICT;

   CREATE TABLE messages (
     seq INTEGER PRIMARY KEY,
     id TEXT NOT NULL UNIQUE,
     kind TEXT NOT NULL,
     sender TEXT NOT NULL,
     recipient TEXT NOT NULL,
     chain TEXT NOT NULL,
     key TEXT,
     steer INTEGER NOT NULL,
     fresh INTEGER NOT NULL,
     state TEXT NOT NULL,
     attempt INTEGER NOT NULL DEFAULT 1,
     crashes INTEGER NOT NULL DEFAULT 0,
     createdAt INTEGER NOT NULL,
     endedAt INTEGER,
     cutOffBy TEXT,
     cached INTEGER NOT NULL DEFAULT 0,
     files TEXT,
     error TEXT,
     reply TEXT,
     text TEXT NOT NULL
   ) STRICT;
   CREATE INDEX messages_by_state ON messages (state, recipient, kind != 'startup', seq);
   CREATE INDEX messages_by_chain ON messages (chain, state);
   CREATE INDEX messages_by_sender ON messages (sender, state);
   CREATE INDEX messages_steering ON messages (recipient, seq) WHERE steer AND state = 'queued';
   CREATE UNIQUE INDEX messages_by_key ON messages (sender, recipient, key) WHERE key IS NOT NULL;

   CREATE TABLE message_counts (
     recipient TEXT NOT NULL,
     state TEXT NOT NULL,
     count INTEGER NOT NULL,
     PRIMARY KEY (recipient, state)
   ) STRICT, WITHOUT ROWID;
   CREATE TRIGGER message_added AFTER INSERT ON messages BEGIN
     INSERT INTO message_counts VALUES (new.recipient, new.state, 1) ON CONFLICT DO UPDATE SET count = count + 1;
   END;
   CREATE TRIGGER message_moved AFTER UPDATE OF state ON messages BEGIN
     UPDATE message_counts SET count = count - 1 WHERE recipient = old.recipient AND state = old.state;
     INSERT INTO message_counts VALUES (new.recipient, new.state, 1) ON CONFLICT DO UPDATE SET count = count + 1;
   END;
   CREATE TRIGGER message_deleted AFTER DELETE ON messages BEGIN
     UPDATE message_counts SET count = count - 1 WHERE recipient = old.recipient AND state = old.state;
   END;

   CREATE TABLE chains (id TEXT PRIMARY KEY, requests INTEGER NOT NULL) STRICT, WITHOUT ROWID;

   CREATE TABLE reports (
     seq INTEGER PRIMARY KEY AUTOINCREMENT,
     id TEXT NOT NULL,
     worker TEXT NOT NULL,
     key TEXT NOT NULL,
     chain TEXT NOT NULL,
     at INTEGER NOT NULL,
     text TEXT NOT NULL,
     UNIQUE (worker, key)
   ) STRICT;
   CREATE INDEX reports_by_worker ON reports (worker, seq);
   CREATE INDEX reports_by_time ON reports (at);

   CREATE TABLE events (
     seq INTEGER PRIMARY KEY AUTOINCREMENT,
     at INTEGER NOT NULL,
     type TEXT NOT NULL,
     worker TEXT,
     message TEXT,
     detail TEXT NOT NULL
   ) STRICT;
   CREATE INDEX events_by_worker ON events (worker, seq);
   CREATE INDEX events_by_time ON events (at);

   CREATE TABLE usage (
     day TEXT NOT NULL,
     worker TEXT NOT NULL,
     model TEXT NOT NULL,
     responses INTEGER NOT NULL,
     input INTEGER NOT NULL,
     output INTEGER NOT NULL,
     cost REAL,
     PRIMARY KEY (day, worker, model)
   ) STRICT, WITHOUT ROWID;
   CREATE TABLE usage_marks (process TEXT PRIMARY KEY, seq INTEGER NOT NULL, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;

   CREATE TABLE responses (
     seq INTEGER PRIMARY KEY,
     worker TEXT NOT NULL,
     key TEXT NOT NULL,
     at INTEGER NOT NULL,
     response TEXT NOT NULL,
     UNIQUE (worker, key)
   ) STRICT;

   CREATE TABLE tool_results (
     seq INTEGER PRIMARY KEY,
     worker TEXT NOT NULL,
     key TEXT NOT NULL,
     result TEXT NOT NULL,
     UNIQUE (worker, key)
   ) STRICT;

   CREATE TABLE subagents (
     id TEXT PRIMARY KEY,
     parent TEXT NOT NULL,
     turn TEXT NOT NULL,
     profile TEXT,
     message TEXT NOT NULL
   ) STRICT;`;
