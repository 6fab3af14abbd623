"""GitHub's API and git transport. Only the host speaks to them, never a sandbox."""
