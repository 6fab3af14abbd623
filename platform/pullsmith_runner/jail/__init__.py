"""The agent's bubblewrap jail, and everything that the runner does inside it."""
