"""Turns a study into jobs and keeps the workers fed."""
