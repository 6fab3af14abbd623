"""Secrets among a run's variables. The agent's commands get them, and nobody else does."""
