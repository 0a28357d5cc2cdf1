"""Sweeps, tasks and domains, and their readers."""
