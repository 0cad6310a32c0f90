-- What a batch found in each trace, so that the next one resumes. It holds no source.
CREATE TABLE batch_traces (
  sha256 TEXT PRIMARY KEY,
  -- A digest of all else that the result depends on.
  recipe TEXT NOT NULL,
  result TEXT NOT NULL
);
