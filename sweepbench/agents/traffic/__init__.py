"""Reads an agent's own tool calls from its model traffic, and adds distractors to it."""
