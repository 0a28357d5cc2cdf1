"""Holds a sweep to limits and to a baseline, for CI."""
