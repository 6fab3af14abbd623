"""Where other services' webhooks arrive."""
