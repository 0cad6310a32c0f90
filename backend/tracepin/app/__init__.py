"""Settings and wiring: what the CLI, the server and the MCP server all call."""
