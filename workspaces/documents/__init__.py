"""The text of uploaded documents: reading it, dividing it and searching it."""
