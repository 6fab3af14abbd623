"""Requests, responses and refusals, shared by the three interfaces."""

import base64
import json
import time
from dataclasses import dataclass, field
from email.message import Message
from urllib.parse import parse_qsl

NOT_ACCESSIBLE = "Resource not accessible by personal access token"
ARCHIVED = "Repository was archived so is read-only."


@dataclass
class Request:
    """Also the entry in the server's log."""

    method: str
    path: str  # still escaped, and without the query string
    query_string: str
    token: str | None
    body: object  # the parsed JSON, if there was any
    headers: Message = field(repr=False)
    raw: bytes = field(repr=False)
    at: float = field(default_factory=time.time)
    status: int | None = None  # None until answered, and for good if the connection was dropped

    @classmethod
    def read(cls, exchange):
        path, _, query_string = exchange.path.partition("?")
        headers, raw = exchange.headers, exchange.body
        return cls(
            exchange.command, path, query_string, token_in(headers), json_in(raw), headers, raw
        )

    @property
    def query(self):
        return dict(parse_qsl(self.query_string))


@dataclass
class Response:
    status: int
    body: bytes
    headers: dict


class Refusal(Exception):
    """Ends an API request with GitHub's error body."""

    def __init__(self, status, message, errors=None):
        super().__init__(message)
        self.response = error_response(status, message, errors)


def json_response(data, status=200, headers=None):
    headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
    return Response(status, json.dumps(data).encode(), headers)


def error_response(status, message, errors=None):
    data = {
        "message": message,
        **({"errors": errors} if errors else {}),
        "documentation_url": "https://docs.github.com/rest",
        "status": str(status),
    }
    return json_response(data, status)


def token_in(headers):
    scheme, _, value = headers.get("Authorization", "").partition(" ")
    if scheme.lower() in {"bearer", "token"}:
        return value
    if scheme.lower() == "basic":
        return base64.b64decode(value).decode().partition(":")[2]
    return None


def json_in(raw):
    try:
        return json.loads(raw)
    except ValueError:
        return None
