"""The only door for runners. All that comes through it is untrusted."""
