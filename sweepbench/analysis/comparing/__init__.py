"""Compares two sets of results, task by task."""
