"""What a repository needs around it: the network policy and the setup cache."""
