"""A report's sentences, for the terminal, the page and the Python API."""
