"""One request to GitHub, and what its failure means."""

import functools
import time
from typing import Any

import httpx
from django.conf import settings
from githubkit import GitHub
from githubkit.exception import RequestError, RequestFailed

from runs.failures import Failure, Setback
from workspaces.outbound import tls_context

Json = dict[str, Any]

_API_VERSION = {"X-GitHub-Api-Version": "2022-11-28"}  # the one that every GitHub server has
_TIMEOUT_SECONDS = 30


class Refused(Failure):
    """GitHub understood and said no, so nothing was written."""

    def __init__(self, http_status: int, reason: str) -> None:
        super().__init__("github_refused", f"GitHub refused with {http_status}: {reason}")
        self.http_status = http_status
        self.reason = reason


class Unauthorized(Failure):
    def __init__(self, reason: str) -> None:
        super().__init__(
            "github_unauthorized",
            "GitHub does not accept the token: it is wrong, expired or revoked. Enter a new one.",
        )
        self.reason = reason


class RateLimited(Setback):
    def __init__(self, seconds: float) -> None:
        super().__init__("github_rate_limit", "GitHub's rate limit is reached.", after=seconds)


class _KeptOpen(httpx.BaseTransport):
    """githubkit makes a client for each request, and with it a new TLS connection."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return _connections().send(request, stream=True)


@functools.cache
def _connections() -> httpx.Client:
    """Made on first use, so never before the cluster forks."""
    return httpx.Client(verify=tls_context(), limits=httpx.Limits(keepalive_expiry=30))


def web_url() -> str:
    return settings.GITHUB_URL or "https://github.com"


def send(
    token: str, method: str, path: str, *, follow: bool = False, **options: Any
) -> httpx.Response:
    """A blank token sends none."""
    github = GitHub(
        base_url=f"{settings.GITHUB_URL}/api/v3" if settings.GITHUB_URL else None,
        user_agent="Pullsmith",
        timeout=_TIMEOUT_SECONDS,
        transport=_KeptOpen(),
        auto_retry=False,  # it would repeat writes
        http_cache=False,  # it is shared between tokens
        follow_redirects=follow,
    )
    # As a plain header, httpx drops it on a redirect to another host. It suits an App's JWT too.
    login = {"Authorization": f"Bearer {token}"} if token else {}
    headers = _API_VERSION | login | options.pop("headers", {})
    try:
        return github.request(method, path, headers=headers, **options).raw_response
    except RequestFailed as error:
        raise _meaning_of(error.response.raw_response) from None
    except RequestError as error:
        cause = str(error.exc) or type(error.exc).__name__
        raise Setback("github_unreachable", f"Could not reach {web_url()}: {cause}.") from None


def seconds_until_allowed(headers: httpx.Headers) -> float:
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and "x-ratelimit-reset" in headers:
        return max(float(headers["x-ratelimit-reset"]) - time.time(), 1)
    return 60


def _meaning_of(reply: httpx.Response) -> Failure:
    status, reason = reply.status_code, _reason_in(reply)
    if status >= 500:
        return Setback("github_unavailable", f"GitHub answered {status}.")
    if status == 401:
        return Unauthorized(reason)
    if status == 429 or (status == 403 and "rate limit" in reason.lower()):
        return RateLimited(seconds_until_allowed(reply.headers))
    return Refused(status, reason)


def _reason_in(reply: httpx.Response) -> str:
    try:
        body = reply.json()
        details = [
            error if isinstance(error, str) else error.get("message") or " ".join(error.values())
            for error in body.get("errors", [])
        ]
        return ". ".join([body["message"], *details])
    except (ValueError, KeyError, TypeError, AttributeError):
        return reply.reason_phrase
