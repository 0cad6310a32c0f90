CREATE TABLE analyses (
  id TEXT PRIMARY KEY,
  created_at TEXT NOT NULL,
  status TEXT NOT NULL,
  trace_name TEXT NOT NULL,
  trace_sha256 TEXT NOT NULL,
  -- Where the trace was read from, for follow-up questions. It never enters a result.
  trace_path BLOB,
  summary TEXT NOT NULL,
  -- The Analysis as JSON.
  result TEXT NOT NULL
);
CREATE INDEX analyses_by_time ON analyses (created_at);
