"""Runs `improve` on a fleet, as one sweep to which each evaluation adds its jobs."""
