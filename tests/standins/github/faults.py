"""Trouble that a test has ordered for particular requests."""

import math
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.client import responses

from .messages import error_response, json_response

GRAPHQL_PATH = "/api/graphql"
PRIMARY_LIMIT = "API rate limit exceeded for user."
SECONDARY_LIMIT = "You have exceeded a secondary rate limit. Please wait a few minutes."


@dataclass
class Fault:
    method: str  # "*" for any
    path_regex: str  # searched for in the path, with and without its query string
    status: int | None = None  # replaces the reply
    message: str | None = None
    headers: dict | None = None
    times: int | None = 1  # None for every time
    after: bool = False  # the request takes effect before the fault strikes
    drop: bool = False  # the connection closes unanswered
    delay: float = 0
    action: Callable | None = None
    body_regex: str = ""  # tells one GraphQL request from another
    token: str | None = None  # only requests that carry it
    reply: dict | None = None  # replaces the reply with a 200, which is how GraphQL fails
    hits: int = 0

    def matches(self, request):
        targets = [request.path, f"{request.path}?{request.query_string}"]
        return (
            (self.times is None or self.hits < self.times)
            and self.method in {"*", request.method}
            and any(re.search(self.path_regex, target) for target in targets)
            and self.token in {None, request.token}
            and re.search(self.body_regex.encode(), request.raw)
        )

    def apply(self, request, perform, sleep):
        """Return the response to send, or None to drop the connection."""
        response = perform(request) if self.after else None
        if self.action:
            self.action()
        sleep(self.delay)
        if self.drop:
            return None
        response = self.replacement(request) or response or perform(request)
        response.headers.update(self.headers or {})
        return response

    def replacement(self, request):
        if self.reply is not None:
            return json_response(self.reply)
        if self.status is None:
            return None
        return error_response(self.status, self.message or responses.get(self.status, "Error"))


@dataclass
class PrimaryLimit(Fault):
    seconds: float = 1

    def replacement(self, request):
        if request.path == GRAPHQL_PATH:
            errors = [{"type": "RATE_LIMITED", "message": PRIMARY_LIMIT}]
            response = json_response({"errors": errors})
        else:
            response = error_response(self.status, PRIMARY_LIMIT)
        response.headers |= quota_headers(remaining=0, seconds=self.seconds)
        return response


def secondary_limit(method, path_regex, *, seconds, **options):
    """Quota is left, so only the message and any Retry-After tell this from a refusal."""
    headers = quota_headers(remaining=4000, seconds=3600)
    if seconds is not None:
        headers["Retry-After"] = math.ceil(seconds)
    return Fault(method, path_regex, message=SECONDARY_LIMIT, headers=headers, **options)


def quota_headers(remaining, seconds):
    return {
        "X-RateLimit-Limit": 5000,
        "X-RateLimit-Remaining": remaining,
        "X-RateLimit-Used": 5000 - remaining,
        "X-RateLimit-Reset": math.ceil(time.time() + seconds),
    }


class Faults:
    def __init__(self):
        self._faults = []
        self._lock = threading.Lock()

    def add(self, fault):
        with self._lock:
            self._faults.append(fault)
        return fault

    def clear(self):
        with self._lock:
            self._faults.clear()

    def take(self, request):
        """Use up one hit of the oldest fault that matches."""
        with self._lock:
            fault = next((fault for fault in self._faults if fault.matches(request)), None)
            if fault:
                fault.hits += 1
            return fault
