"""Drives Pi: its prompts, its tools, and what of its turn goes into the trace."""
