"""How the handling of an event says that it starts nothing. The message goes into the log."""


class Skip(Exception):
    """It never will."""


class Later(Exception):
    """It is to be looked at again."""

    def __init__(self, reason: str, seconds: float) -> None:
        super().__init__(reason)
        self.seconds = seconds
