"""Reads files of traces. Each format's reader yields the neutral `Span`."""
