"""A small stand-in for a checkout of tau2-bench, and a provider that replays recordings."""
