"""Runs of the agent, from the settings that start one to the result that it delivers."""
