"""File formats: from bytes to plain data, with a line number for each value."""
