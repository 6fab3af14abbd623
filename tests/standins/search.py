"""Exa, Serper, Parallel AI and Firecrawl, each under a path of its own name.

The shapes follow exa-py 2.29, parallel-web 1.3 and firecrawl-py 4.55. Serper has no SDK, so its
shapes follow public clients. None was recorded from a live provider.
"""

import json
import secrets
from collections import deque
from dataclasses import dataclass, field

from pullsmith_demo.server import Server


@dataclass(frozen=True)
class Page:
    url: str
    title: str | None = None
    text: str | None = None
    date: str | None = None


@dataclass(frozen=True)
class Error:
    status: int
    message: str


@dataclass(frozen=True)
class Raw:
    """What a proxy in front of the provider might send."""

    status: int
    body: bytes


DROP = object()


class Exa:
    path, header, scheme, bad_key = "/search", "x-api-key", "", 401

    def read(self, *, query, numResults=10, contents=None):  # noqa: N803
        assert contents["text"]["maxCharacters"], "Without this, results have no text."
        return query, numResults

    def found(self, pages):
        rows = [
            {"id": p.url, "url": p.url, "title": p.title}
            | present(text=p.text, publishedDate=p.date)
            for p in pages
        ]
        return {"requestId": "1", "results": rows}

    def failed(self, error):
        return {"requestId": "1", "error": error.message, "tag": "ERROR"}


class Serper:
    path, header, scheme, bad_key = "/search", "X-API-KEY", "", 403

    def read(self, *, q, num=10):
        return q, num

    def found(self, pages):
        rows = [present(link=p.url, title=p.title, snippet=p.text, date=p.date) for p in pages]
        return {"searchParameters": {}, "organic": rows, "credits": 1}

    def failed(self, error):
        return {"message": error.message, "statusCode": error.status}


class Parallel:
    path, header, scheme, bad_key = "/v1/search", "x-api-key", "", 401

    def read(self, *, search_queries, objective=None, mode="advanced", advanced_settings=None):
        assert mode in {"turbo", "fast", "basic", "advanced"}
        [query] = search_queries
        return query, self._count(**advanced_settings or {})

    def _count(self, *, max_results=10, excerpt_settings=()):
        assert set(excerpt_settings) <= {"max_chars_per_result"}
        return max_results

    def found(self, pages):
        rows = [
            {"url": p.url, "title": p.title, "publish_date": p.date}
            | {"excerpts": [p.text] if p.text else []}
            for p in pages
        ]
        return {"search_id": "1", "session_id": "1", "results": rows}

    def failed(self, error):
        return {"type": "error", "error": {"message": error.message, "ref_id": "1"}}


class Firecrawl:
    path, header, scheme, bad_key = "/v2/search", "Authorization", "Bearer ", 401

    def read(self, *, query, limit=5, timeout=60_000):
        return query, limit

    def found(self, pages):
        rows = [{"url": p.url, "title": p.title, "description": p.text} for p in pages]
        return {"success": True, "data": {"web": rows} if rows else {}}

    def failed(self, error):
        return {"success": False, "error": error.message}


FORMATS = {"exa": Exa(), "serper": Serper(), "parallel": Parallel(), "firecrawl": Firecrawl()}


def present(**fields):
    return {name: value for name, value in fields.items() if value is not None}


@dataclass
class Account:
    provider: str
    base_url: str
    key: str = field(default_factory=lambda: f"search-{secrets.token_hex(16)}")
    replies: deque = field(default_factory=deque)  # each a list of pages, an Error, a Raw or DROP
    searches: list = field(default_factory=list)  # (query, number of results)


class SearchProviders(Server):
    def __init__(self, port=0):
        self._accounts = {}
        super().__init__(port)

    def add_account(self, provider):
        """Once its replies run out, its searches find nothing."""
        account = Account(provider, f"{self.url}/{provider}")
        self._accounts[provider, FORMATS[provider].scheme + account.key] = account
        return account

    def handle(self, exchange):
        provider = exchange.path.split("/")[1]
        match reply := self._reply(provider, exchange):
            case Raw(status, body):
                exchange.send(status, body, {"Content-Type": "text/html"})
            case Error(status):
                exchange.send_json(status, FORMATS[provider].failed(reply))
            case list():
                exchange.send_json(200, FORMATS[provider].found(reply))
            case _:
                exchange.drop()

    def _reply(self, provider, exchange):
        wire = FORMATS[provider]
        if (exchange.command, exchange.path) != ("POST", f"/{provider}{wire.path}"):
            return Error(404, "Not found")
        account = self._accounts.get((provider, exchange.headers[wire.header]))
        if account is None:
            return Error(wire.bad_key, "Invalid API key")
        try:
            account.searches.append(wire.read(**json.loads(exchange.body)))
        except (AssertionError, KeyError, TypeError, ValueError) as error:
            return Error(400, f"Invalid request: {error}")
        return account.replies.popleft() if account.replies else []
