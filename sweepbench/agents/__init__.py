"""The kinds of agent. Each one plays an episode."""
