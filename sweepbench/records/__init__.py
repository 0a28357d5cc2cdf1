"""Plain records of what happened in a job."""
