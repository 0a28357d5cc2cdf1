"""The CPU that the gateway adds to a model call, beside Inspect's agent_bridge."""
