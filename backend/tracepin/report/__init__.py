"""Renderings of an Analysis. They only present it: every fact in them is in the JSON."""
