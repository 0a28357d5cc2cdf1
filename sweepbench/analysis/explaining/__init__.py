"""Why runs fail that passed before, read from what is stored."""
