"""Patches, attachments and caches, on a disk or in a bucket."""
