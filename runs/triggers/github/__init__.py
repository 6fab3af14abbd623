"""Labels, mentions and pull requests, whether a webhook brings them or a poll finds them."""
