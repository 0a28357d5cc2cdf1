"""Turns conversations into tasks, and into the domains that answer their calls."""
