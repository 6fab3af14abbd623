"""Runs the web server and the worker cluster as child processes, and keeps them running."""
