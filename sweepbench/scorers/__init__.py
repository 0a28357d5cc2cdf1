"""Scorers, each of which gives a run named scores, and the outcome that follows from them."""
