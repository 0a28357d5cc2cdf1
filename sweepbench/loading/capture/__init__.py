"""Gathers the code that a spec names, for workers to run."""
