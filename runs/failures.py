"""How a step says that it cannot go on. The engine catches all of these."""


class Failure(Exception):
    """The run is over. The message gives the cause and the remedy."""

    def __init__(self, code: str, message: str, *, status: str = "failed") -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status


class Setback(Failure):
    """It may work later. The step is repeated, and this becomes a failure if it keeps happening.

    One that knows when to come back, as a rate limit does, is waited out until the deadline.
    """

    def __init__(self, code: str, message: str, *, after: float | None = None) -> None:
        super().__init__(code, message)
        self.after = after


class Pending(Exception):
    """Something detached is still at work. The step is repeated shortly."""


class Queued(Exception):
    """Another run has to finish first. The message says which, and the time does not count."""


class Interrupted(Exception):
    """The run was told to end, or another worker took it over. The step must do no more."""
