"""Routes a request to its format and its script, and plays the reply."""

import json
import re
import secrets
import time
from types import ModuleType
from urllib.parse import urlsplit

from pullsmith_demo.model.answer import Event, first_half, fit
from pullsmith_demo.model.formats import FORMATS, openai
from pullsmith_demo.model.replies import Ending, Json, Reply
from pullsmith_demo.model.request import Request
from pullsmith_demo.model.script import Script, Source
from pullsmith_demo.server import Exchange, Server


class ScriptedModel(Server):
    def __init__(self, port: int = 0) -> None:
        self._scripts: dict[str, Script] = {}
        super().__init__(port)

    def script(
        self, *replies: Source, key: str | None = None, then: Source | None = None
    ) -> Script:
        """Answer one API key with `replies` in order, and with `then` ever after.

        A reply may be a callable that takes the request and returns one.
        """
        script = Script(key or f"sk-{secrets.token_hex(20)}", replies, then)
        self._scripts[script.key] = script
        return script

    def handle(self, exchange: Exchange) -> None:
        path = urlsplit(exchange.path).path
        wire = next((each for each in FORMATS if re.search(each.PATH, path)), None)
        if exchange.command == "POST" and wire:
            self._infer(exchange, wire)
        elif exchange.command == "GET" and path.endswith("/models"):
            self._list_models(exchange)
        else:
            refuse(exchange, openai, 404, f"Invalid URL ({exchange.command} {path})")

    def _list_models(self, exchange: Exchange) -> None:
        # Every provider uses this path, so only the key's header tells them apart.
        wire = next((each for each in FORMATS if each.key_in(exchange.headers)), openai)
        if wire.key_in(exchange.headers) in self._scripts:
            exchange.send_json(200, wire.MODELS)
        else:
            refuse(exchange, wire, 401, wire.BAD_KEY)

    def _infer(self, exchange: Exchange, wire: ModuleType) -> None:
        script = self._scripts.get(wire.key_in(exchange.headers))
        if script is None:
            return refuse(exchange, wire, 401, wire.BAD_KEY)
        try:
            request = read_request(exchange, wire)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            return refuse(exchange, wire, 400, f"Malformed request: {error!r}")
        if not request.streaming:
            return refuse(exchange, wire, 400, "The scripted model only streams.")
        reply = script.reply_to(request)
        self.sleep(reply.delay)
        if reply.ending is Ending.HANG_UP:
            return exchange.drop()
        if reply.page:
            return exchange.send(200, reply.page.encode(), {"Content-Type": "text/html"})
        if reply.status != 200 and reply.ending is not Ending.ERROR:
            return refuse(exchange, wire, reply.status, reply.error, reply.headers)
        events = list(wire.stream(request, fit(reply, request)))
        return self._play(exchange, wire, reply, events)

    def _play(
        self, exchange: Exchange, wire: ModuleType, reply: Reply, events: list[Event]
    ) -> None:
        exchange.start_stream("text/event-stream")
        for event in events if reply.ending is Ending.FINISH else first_half(events):
            exchange.send_chunk(event.encode())
            if event.is_delta:
                self.sleep(reply.pace)
        if reply.ending is Ending.STALL:
            exchange.wait_for_hang_up()
        if reply.ending is Ending.ERROR:
            exchange.send_chunk(wire.stream_error(error_body(wire, reply.status, reply.error)))
        if reply.ending in (Ending.FINISH, Ending.ERROR):
            exchange.end_stream()
        else:
            exchange.drop()


def read_request(exchange: Exchange, wire: ModuleType) -> Request:
    at = time.time()
    raw = exchange.body.decode()
    body = json.loads(raw)
    fields = wire.read(urlsplit(exchange.path), body)
    return Request(
        api=wire.API,
        path=exchange.path,
        at=at,
        headers=exchange.headers,
        body=body,
        raw=raw,
        **fields,
    )


def refuse(
    exchange: Exchange,
    wire: ModuleType,
    status: int,
    error: str | Json,
    headers: Json | None = None,
) -> None:
    body = json.dumps(error_body(wire, status, error)).encode()
    exchange.send(status, body, {"Content-Type": "application/json", **(headers or {})})


def error_body(wire: ModuleType, status: int, error: str | Json) -> Json:
    return dict(wire.error(status, error)) if isinstance(error, str) else error
