"""The optional index, the code graph and checked patches."""
