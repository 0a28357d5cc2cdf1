"""What a cell changes in the traffic between an agent and its model, whatever the agent."""
