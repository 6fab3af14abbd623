"""Decides how long to keep trying while the server is away."""

import asyncio
import time

import httpx

from pullsmith.cli.client import terminal
from pullsmith.errors import OperatorError

_LONGEST_PAUSE = 3.0
_FIRST_CONTACT_SECONDS = 3.0


class Away(Exception):
    """The server, or a proxy before it, answered that it cannot serve now."""

    def __init__(self, reply: httpx.Response) -> None:
        is_limit = reply.status_code == httpx.codes.TOO_MANY_REQUESTS
        super().__init__("too many requests" if is_limit else f"status {reply.status_code}")
        asked = reply.headers.get("Retry-After", "")
        self.retry_after = float(asked) if asked.isdecimal() else 0


class Outage:
    def __init__(self, url: str, patience: float) -> None:
        self._url, self._patience = url, patience
        self._since: float | None = None
        self._was_reached = False

    def end(self) -> None:
        if self._since is not None:
            terminal.report("Connected again.")
        self._since, self._was_reached = None, True

    async def wait(self, error: Exception) -> None:
        """Pause before the next try, or give up."""
        reason = str(error) or type(error).__name__
        if self._since is None:
            self._since = time.monotonic()
            terminal.report(f"No answer from {self._url} ({reason}). Trying again.")
        # An address at which nothing ever listened is more likely a typing error than an outage.
        self._was_reached |= not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        waited = time.monotonic() - self._since
        if waited >= (self._patience if self._was_reached else _FIRST_CONTACT_SECONDS):
            raise OperatorError(f"Gave up on {self._url} after {waited:.0f} s: {reason}")
        asked = min(error.retry_after, self._patience - waited) if isinstance(error, Away) else 0
        await asyncio.sleep(max(asked, min(0.1 + waited / 2, _LONGEST_PAUSE)))
