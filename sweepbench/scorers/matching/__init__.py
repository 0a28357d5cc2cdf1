"""Compares what a task expects with what happened: values, calls and words."""
