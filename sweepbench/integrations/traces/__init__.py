"""`import traces`: files are read as spans, joined into conversations and written as tasks."""
