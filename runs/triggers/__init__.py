"""Starts blocks and workflows on a schedule, from a webhook, or from what happens on GitHub."""
