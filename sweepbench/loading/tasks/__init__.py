"""Reads datasets and their tasks."""
