"""The three proofs, the order of causes, and what speaks for another revision."""
