"""A model as the analyst: what it is told, the tools it may call, and the loop between the two."""
