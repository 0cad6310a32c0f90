"""Identify and unwrap a file; turn what the engine cannot load into a trace."""
