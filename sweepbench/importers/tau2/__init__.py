"""Imports a domain of tau2-bench and its tasks from the user's checkout."""
