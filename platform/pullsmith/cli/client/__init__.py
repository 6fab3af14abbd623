"""What the commands that call the API share. None of it needs Django or a data folder."""
