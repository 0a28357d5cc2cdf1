"""A comparison with its notes, as `compare`, `history` and the viewer give it."""
