"""Loads, checks and runs skill files. docs/skills.md describes their format."""
