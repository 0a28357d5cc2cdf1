"""Policies that choose a sweep's next jobs from its results: goals, the stop rule and ablation."""
