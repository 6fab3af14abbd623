"""The demo, and the stand-ins for a model and for GitHub that it shares with the tests."""
