"""The runner's connections: to the gateway, and out of the jail."""
