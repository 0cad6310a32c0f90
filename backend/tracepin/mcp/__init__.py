"""Tracepin's tools for an MCP host, whose model is then the analyst."""
