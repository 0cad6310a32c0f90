"""A name to its declarations: types, members, constants, and where a value comes from."""
