"""Tells people and programs that a run has finished, or waits."""
