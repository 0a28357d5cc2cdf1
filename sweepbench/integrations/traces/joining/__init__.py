"""Puts the spans of all files together into conversations."""
