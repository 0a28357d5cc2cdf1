"""Reads the keys of the spec itself: its models, agents and axes."""
