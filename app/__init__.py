"""The ways in: command line, terminal app, MCP server and demo."""
