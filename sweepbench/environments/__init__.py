"""Where an episode's tool calls run: one environment for each domain that the run uses."""
