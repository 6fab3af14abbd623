"""GitHub's REST and GraphQL APIs, with one credential."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self, TypeVar

import httpx
from django.conf import settings

from runs.failures import Failure, Outage
from runs.forges.base import RateLimited, Refused
from runs.forges.github.access import Access, access_with
from runs.forges.github.pacing import paced
from runs.forges.github.transport import (
    THROTTLED,
    Json,
    Unauthorized,
    ask_git,
    json_of,
    seconds_until_allowed,
    send,
    web_url,
)
from workspaces.models import Credential

__all__ = ["Client", "Json", "seconds_until_allowed", "web_url"]

Reply = TypeVar("Reply")

_PAGE_SIZE = 100
_BROKEN = re.compile(r"^Something went wrong|couldn't respond to your request in time")


class Client:
    def __init__(self, access: Access) -> None:
        self.access = access

    @classmethod
    def using(cls, credential: Credential | Callable[[], str], repository: str) -> Self:
        return cls(access_with(credential, repository))

    def login(self) -> str:
        """Ours, as REST spells it: `name[bot]` for an App."""
        return self._renewing(self.access.login)

    def account(self) -> Json:
        return self._renewing(self.access.account)

    def token(self) -> str:
        return self.access.token()

    def get(self, path: str, **query: Any) -> Any:
        return json_of(self._request("GET", path, params=query))

    def get_if_changed(self, path: str, etag: str, **query: Any) -> httpx.Response:
        """The reply is a 304, which uses no quota, if it would have this ETag again."""
        conditions = {"If-None-Match": etag} if etag else {}
        return self._send("GET", path, follow=True, params=query, headers=conditions)

    def find(self, path: str) -> Json | None:
        try:
            return dict(self.get(path))
        except Refused as refusal:
            if refusal.http_status == 404:
                return None
            raise

    def pages(self, path: str, **query: Any) -> Iterator[Json]:
        page = 1
        while True:
            reply = self._request(
                "GET", path, params={**query, "per_page": _PAGE_SIZE, "page": page}
            )
            yield from json_of(reply)
            if "next" not in reply.links:
                return
            page += 1

    def location(self, path: str) -> str:
        """Where GitHub redirects to, without going there with the token."""
        return str(self._send("GET", path, follow=False).headers.get("location", ""))

    def write(self, method: str, path: str, body: Mapping[str, Any]) -> Json:
        with paced(self.access.fingerprint()):
            return dict(json_of(self._request(method, path, json=dict(body))))

    def graphql(self, query: str, **variables: Any) -> Json:
        """Any error fails the whole call, even one that comes with part of the data."""
        if not query.lstrip().startswith("mutation"):
            return self._query(query, variables)
        with paced(self.access.fingerprint()):
            return self._query(query, variables)

    def ask_git(self, repository: str, service: str) -> None:
        self._renewing(lambda: ask_git(self.token(), repository, service))

    def _query(self, query: str, variables: Json) -> Json:
        url = f"{settings.GITHUB_URL}/api/graphql" if settings.GITHUB_URL else "/graphql"
        reply = self._request("POST", url, json={"query": query, "variables": variables})
        body = json_of(reply)
        if body.get("errors") or not body.get("data"):
            raise _meaning_of(body.get("errors") or [], reply.headers)
        return dict(body["data"])

    def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        # A redirected POST would become a GET that "succeeds".
        reply = self._send(method, path, follow=method == "GET", **options)
        if reply.is_redirect:
            raise Refused(reply.status_code, "The repository was moved during the run.")
        return reply

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        return self._renewing(lambda: send(self.token(), method, path, **options))

    def _renewing(self, request: Callable[[], Reply]) -> Reply:
        try:
            return request()
        except Unauthorized:
            # GitHub did nothing, so even a write may be sent again.
            if not self.access.renew():
                raise
        return request()


def _meaning_of(errors: list[Json], headers: httpx.Headers) -> Failure:
    """GraphQL answers 200 whatever went wrong."""
    kinds = {error.get("type") for error in errors}
    said = " ".join(dict.fromkeys(error.get("message", "") for error in errors))
    if kinds & {"RATE_LIMIT", "RATE_LIMITED"} or THROTTLED.search(said):
        return RateLimited(seconds_until_allowed(headers))
    # A refusal has a type, and a faulty query has the place of its fault.
    is_explained = any(error.keys() & {"type", "locations"} for error in errors)
    if not is_explained or kinds & {"INTERNAL", "SERVICE_UNAVAILABLE"} or _BROKEN.search(said):
        return Outage("github_unavailable", "GitHub could not finish a query.")
    return Refused(403 if "FORBIDDEN" in kinds else 404 if "NOT_FOUND" in kinds else 422, said)
