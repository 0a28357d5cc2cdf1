"""The client side of MCP. The SDK is slow to import, so only `client` and `pages` import it."""
