"""A whole sweep at once: written to a file, restored from one, or deleted."""
