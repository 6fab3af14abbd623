"""The pages for accounts, workspaces and keys, and what all pages share."""
