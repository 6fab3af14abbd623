"""The API's routes for blocks, runs and models."""
