"""The replies that one API key will get, and the requests it has made."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable

from pullsmith_demo.model.replies import Reply, fail, throttle
from pullsmith_demo.model.request import Request

Source = Reply | Callable[[Request], Reply]


class Script:
    def __init__(self, key: str, replies: Iterable[Source], then: Source | None = None) -> None:
        self.key = key
        self.requests: list[Request] = []
        self.throttled: list[Request] = []  # refused by `throttle`, and not in `requests`
        self._refusals: deque[Reply] = deque()
        self._outage, self._outage_ends = throttle(), 0.0
        self._replies = deque(replies)
        self._then = then or fail(400, "script ran out")
        self._arrival = threading.Condition()

    def throttle(self, times: int = 1, refusal: Reply | None = None) -> None:
        """Refuse the next requests, by default with a 429. The script then goes on where it was."""
        self._refusals.extend([refusal or throttle()] * times)

    def throttle_for(self, seconds: float, refusal: Reply | None = None) -> None:
        """Refuse every request from now on for that long."""
        self._outage, self._outage_ends = refusal or throttle(), time.monotonic() + seconds

    def reply_to(self, request: Request) -> Reply:
        with self._arrival:
            if time.monotonic() < self._outage_ends:
                self.throttled.append(request)
                return self._outage
            if self._refusals:
                self.throttled.append(request)
                return self._refusals.popleft()
            self.requests.append(request)
            reply = self._replies.popleft() if self._replies else self._then
            self._arrival.notify_all()
        # Called outside the lock, because a test may hold a reply back for as long as it likes.
        return reply(request) if callable(reply) else reply

    def wait_for(self, count: int, timeout: float = 60) -> Request:
        """Block until `count` requests have arrived, and return the last of those."""
        with self._arrival:
            if not self._arrival.wait_for(lambda: len(self.requests) >= count, timeout):
                raise TimeoutError(
                    f"{len(self.requests)} of {count} model requests arrived in {timeout} s"
                )
            return self.requests[count - 1]
