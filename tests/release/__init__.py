"""Holds later versions to what release 1 stored, sent and offered.

`project/` is a user's project, and `recorded/` is what release 1 made of it (see `record.py`).
When a test here fails, the package has broken a promise: do not edit either folder to pass it.
These tests use only the public interface, so that the internals stay free to change.
"""
