"""Stores what came of a job: its run, its verdicts, and people's labels."""
