"""Where the agent works. It never runs outside a sandbox as a fallback."""
