"""Holds a model's own words against the result.

`sentences` reads them with the table `cues.toml`, `subjects` says what is true of each thing that
they can name, and `faults` gives all that the two do not agree on.
"""
