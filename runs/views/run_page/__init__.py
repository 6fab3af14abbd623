"""The page that follows one run: its trace, its result, and what people say to it."""
