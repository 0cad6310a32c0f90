"""Each file's declarations and uses, kept by content hash, and the ways to look them up."""
