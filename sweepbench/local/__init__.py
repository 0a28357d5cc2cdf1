"""Postgres, Redis, Flower and workers on this machine."""
