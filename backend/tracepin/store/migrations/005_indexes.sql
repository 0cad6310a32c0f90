-- A row is written only once its folder is whole. A folder without a row is left from a killed build.
CREATE TABLE index_generations (
  codebase_id TEXT NOT NULL REFERENCES codebases (id) ON DELETE CASCADE,
  state TEXT NOT NULL CHECK (state IN ('active', 'pending')),
  -- The Generation as JSON.
  generation TEXT NOT NULL,
  PRIMARY KEY (codebase_id, state)
);
