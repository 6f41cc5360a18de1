"""How `inkstand mcp` reaches an open workbench: lines of JSON over an owner-only Unix socket."""
