"""Reads a spec and the files that it names into the records of `spec`."""
