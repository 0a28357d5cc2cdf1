"""Reads an agent's own tool calls from its model traffic."""
