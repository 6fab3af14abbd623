"""Decides when, and on which host, a run may have a sandbox."""
