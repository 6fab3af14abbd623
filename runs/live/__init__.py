"""Following a run as it happens, for sockets and event streams alike."""
