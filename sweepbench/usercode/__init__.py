"""Runs users' Python: its tools, checks and hooks, each under a time limit."""
