"""What the agent is given: its model and its prompt."""
