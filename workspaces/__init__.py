"""Tenants: who belongs to a workspace, the keys it holds, and the record of what changed."""
