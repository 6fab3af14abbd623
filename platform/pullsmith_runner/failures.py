class Failed(Exception):
    """Ends the attempt with a named cause."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
