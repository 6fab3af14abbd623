"""The pages for starting, listing and watching runs."""
