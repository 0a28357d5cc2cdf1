"""Policies that choose a sweep's next jobs from its results so far: the goals and `stop_below`."""
