"""Reads files of traces. Each format has a file whose `read` yields the neutral `Span`."""
