"""`bin/start --demo`: the real product, against a scripted model and the GitHub stand-in."""
