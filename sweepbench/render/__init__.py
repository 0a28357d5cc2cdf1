"""Shows what analysis found, in a terminal, a page or a file."""
