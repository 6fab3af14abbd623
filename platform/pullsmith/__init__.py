"""The Django project, and the processes that run it."""
