"""What the platform and its runners both need. Standard library only."""
