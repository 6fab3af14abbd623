"""What pages and the API both read about runs."""
