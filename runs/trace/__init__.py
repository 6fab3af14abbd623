"""A run's events: appending them, reading them, and following them live."""
