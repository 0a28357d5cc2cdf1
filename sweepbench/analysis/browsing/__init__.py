"""The queries behind the viewer: lists of runs, live activity, and the review of a judge."""
