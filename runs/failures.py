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

    `after` is the delay that the other side named, which nothing cuts short.
    """

    def __init__(self, code: str, message: str, *, after: float | None = None) -> None:
        super().__init__(code, message)
        self.after = after


class Outage(Setback):
    """GitHub is down or throttles. That passes, so it is waited out while there is time."""


class Pending(Exception):
    """Nothing is wrong, but the step cannot go on yet. It is repeated after `seconds`, or soon."""

    def __init__(self, seconds: float | None = None) -> None:
        super().__init__()
        self.seconds = seconds


class Queued(Exception):
    """Another run has to finish first. The message says which, and the time does not count."""


class Interrupted(Exception):
    """The run is ending, or belongs to another worker or host now. The step must do no more."""
