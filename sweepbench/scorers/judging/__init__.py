"""The judge: what it is shown and asked, and how its answer is read."""
