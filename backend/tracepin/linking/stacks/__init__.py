"""Stack frames to code: their spellings, R8's renaming, and the statement that each one names."""
