"""The pages of credentials. They are here because testing one takes what a run takes."""
