"""Stores what a sweep is made of when it is submitted."""
