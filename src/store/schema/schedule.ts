export const SCHEDULE_TABLES = `
  CREATE TABLE added_schedules (
    worker TEXT NOT NULL,
    name TEXT NOT NULL,
    schedule TEXT NOT NULL,
    UNIQUE (worker, name)
  ) STRICT;

  CREATE TABLE schedule_clocks (
    worker TEXT NOT NULL,
    name TEXT NOT NULL,
    timing TEXT NOT NULL,
    due INTEGER,
    lastRun INTEGER,
    lastKey TEXT,
    PRIMARY KEY (worker, name)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE limited_runs (worker TEXT NOT NULL, at INTEGER NOT NULL) STRICT;
  CREATE INDEX limited_runs_by_worker ON limited_runs (worker, at);
`;
