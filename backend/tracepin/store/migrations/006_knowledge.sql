-- A folder of documents is a row of `codebases`. This says that it has been indexed.
CREATE TABLE collections (
  id TEXT PRIMARY KEY REFERENCES codebases (id) ON DELETE CASCADE,
  indexed_at TEXT NOT NULL,
  file_count INTEGER NOT NULL
);

-- Where each passage is. Its text is read from the folder each time.
CREATE TABLE passages (
  id INTEGER PRIMARY KEY,
  collection_id TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
  file_path TEXT NOT NULL,
  content_hash TEXT NOT NULL,
  heading TEXT NOT NULL,
  start_line INTEGER NOT NULL,
  end_line INTEGER NOT NULL
);
CREATE INDEX passages_by_collection ON passages (collection_id);
CREATE VIRTUAL TABLE passage_words USING fts5 (heading, body, tokenize = 'porter unicode61');
CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
  DELETE FROM passage_words WHERE rowid = old.id;
END;

CREATE TABLE notes (
  id TEXT PRIMARY KEY,
  codebase_id TEXT NOT NULL REFERENCES codebases (id) ON DELETE CASCADE,
  -- The Note as JSON, as it was when written, and the Pin by which its code is found again.
  note TEXT NOT NULL,
  pin TEXT NOT NULL
);

CREATE TABLE lessons (
  id TEXT PRIMARY KEY,
  -- The Lesson as JSON.
  lesson TEXT NOT NULL
);
