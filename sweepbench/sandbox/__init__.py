"""Runs the commands of models and of checks, apart from the worker and within limits."""
