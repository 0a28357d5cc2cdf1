"""Where an episode's tool calls run."""
