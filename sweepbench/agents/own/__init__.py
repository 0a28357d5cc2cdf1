"""Runs the agents that users bring."""
