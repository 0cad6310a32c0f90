"""The project's words as types. Nothing here reads a file, a trace or the network."""
