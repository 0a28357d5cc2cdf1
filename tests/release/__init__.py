"""Holds later versions to what each release stored and offered.

`project/` is a user's project, and `recorded/N/` is what release N made of it (see `record.py`).
When a test here fails, the package has broken a promise: do not edit either folder to pass it.
These tests use only the public interface, so that the internals stay free to change.
"""
