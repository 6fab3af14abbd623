"""Plain git on the host: mirrors, fetches, commits, pushes and patches."""
