"""What `check` found, in words."""
