"""Compares two sets of results, and holds a sweep to thresholds for CI."""
