"""MCP servers as domains."""
