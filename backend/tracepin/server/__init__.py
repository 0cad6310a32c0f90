"""The HTTP API and the pages that use it: parse, call `app`, present."""
