"""Domains and datasets made from outside sources."""
