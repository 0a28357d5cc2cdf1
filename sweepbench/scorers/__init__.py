"""Decides whether a run passed."""
