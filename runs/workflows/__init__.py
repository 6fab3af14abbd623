"""Runs blocks in order, each with the outputs of those before it."""
