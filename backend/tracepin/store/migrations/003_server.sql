CREATE TABLE uploads (
  id TEXT PRIMARY KEY,
  sha256 TEXT NOT NULL,
  name TEXT NOT NULL,
  format TEXT NOT NULL,
  size_bytes INTEGER NOT NULL,
  used_at TEXT NOT NULL
);

-- Runs that a server started. When one ends, its result moves to `analyses`.
CREATE TABLE runs (
  id TEXT PRIMARY KEY,
  -- Names the lock file that its server holds for as long as it lives.
  owner TEXT NOT NULL,
  trace_sha256 TEXT NOT NULL,
  -- A JSON list.
  codebase_ids TEXT NOT NULL,
  -- The Analysis so far, as JSON. NULL once the run has ended.
  so_far TEXT
);
CREATE INDEX runs_under_way ON runs (owner) WHERE so_far IS NOT NULL;

CREATE TABLE run_events (
  run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
  number INTEGER NOT NULL,
  type TEXT NOT NULL,
  data TEXT NOT NULL,
  -- For the words of a model that was sent source, which may quote it: `data` without them.
  without_prose TEXT,
  PRIMARY KEY (run_id, number)
);

-- Triggers, so that they hold whichever process makes the change.
CREATE TRIGGER events_end_with_their_analysis AFTER DELETE ON analyses BEGIN
  DELETE FROM runs WHERE id = old.id;
END;

CREATE TRIGGER prose_ends_with_its_consent AFTER UPDATE OF record ON codebases BEGIN
  UPDATE run_events SET data = without_prose, without_prose = NULL
  WHERE without_prose IS NOT NULL AND run_id IN (
    SELECT runs.id FROM runs, json_each(runs.codebase_ids) WHERE json_each.value = old.id
  );
END;
