"""The client side of MCP. The SDK is slow to import, so only `session` and `pages` import it."""
