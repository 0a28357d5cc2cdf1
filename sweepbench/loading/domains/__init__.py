"""Finds and reads domains."""
