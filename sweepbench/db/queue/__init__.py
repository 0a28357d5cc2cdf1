"""The job queue: every change of a job's state, and how far a sweep has come."""
