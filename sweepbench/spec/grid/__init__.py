"""The grid that a sweep explores: its axes and cells, and the goal that steers it."""
