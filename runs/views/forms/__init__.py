"""The forms that start a run and edit a block. Their fields are made from the settings."""
