"""From plain data, as people write it, to validated records."""
