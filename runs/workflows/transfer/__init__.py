"""Carries blocks and workflows between workspaces, as JSON without secrets."""
