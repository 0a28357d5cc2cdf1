"""Runs sweeps through random faults, and holds them to the guarantees."""
