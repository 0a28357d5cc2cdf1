"""Fetches and runs Postgres and Redis."""
