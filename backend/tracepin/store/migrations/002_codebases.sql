CREATE TABLE codebases (
  id TEXT PRIMARY KEY,
  -- The absolute path, as the file system spells it. It never leaves the `codebases` package.
  root BLOB NOT NULL,
  -- As text, since it can pass 2^63.
  root_inode TEXT NOT NULL,
  -- The Record as JSON: description, selection, grant and their revisions.
  record TEXT NOT NULL
);

-- No foreign key: folders that were selected for one run are audited too.
CREATE TABLE codebase_audit (
  id INTEGER PRIMARY KEY,
  codebase_id TEXT NOT NULL,
  run_id TEXT,
  -- The AuditEvent as JSON.
  event TEXT NOT NULL
);
CREATE INDEX codebase_audit_by_codebase ON codebase_audit (codebase_id);
