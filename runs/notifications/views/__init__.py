"""The pages of notifiers and their logs."""
