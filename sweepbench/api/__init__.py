"""The Python API: what the commands do, returning values instead of printing them."""
