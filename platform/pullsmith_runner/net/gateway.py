"""The runner's client for the gateway. While the platform is away, every request waits."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pullsmith_runner.failures import Failed
from pullsmith_runner.net import http
from pullsmith_runner.net.connections import Connections
from pullsmith_wire.protocol import PREFIX, RELAYED_HEADER

logger = logging.getLogger(__name__)

_AWAY = (502, 503, 504)
_LONGEST_PAUSE = 1.0
_LONGEST_ASKED_PAUSE = 30  # the platform says again how long is left
_MOST_SERVER_ERRORS = 5


class Reply:
    def __init__(self, head: http.Head, reader: asyncio.StreamReader) -> None:
        self.head, self._reader = head, reader
        self.is_read = False

    async def pieces(self) -> AsyncIterator[bytes]:
        async for piece in http.read_body(self.head, self._reader):
            yield piece
        self.is_read = True


class Dismissed(Exception):
    """The token is no longer good: the platform has moved on without this runner."""


class Gateway:
    def __init__(self, url: str, token: str) -> None:
        self._url = urlsplit(url)
        self._connections = Connections(self._url)
        self.token = token

    async def call(self, method: str, path: str, data: Any = None, *, patience: float = 30) -> Any:
        body = data if isinstance(data, Path) else json.dumps(data).encode()
        while True:
            try:
                async with self.request(method, path, body, patience=patience) as reply:
                    text = b"".join([piece async for piece in reply.pieces()])
            except http.BROKEN:
                await asyncio.sleep(_LONGEST_PAUSE)
                continue
            _check(reply.head, path, text)
            return json.loads(text)

    async def probe(self) -> int:
        """Return the status of one request, with no second try."""
        reader, writer = await self._connections.take()
        try:
            await self._send(writer, "GET", "/job", b"", {})
            return (await http.read_head(reader)).status
        finally:
            writer.close()

    async def download(self, path: str, target: Path) -> None:
        while True:
            with target.open("wb") as file:
                try:
                    async with self.request("GET", path, b"", patience=30) as reply:
                        _check(reply.head, path, b"")
                        async for piece in reply.pieces():
                            _write(file, piece)
                    return
                except http.BROKEN:
                    await asyncio.sleep(_LONGEST_PAUSE)

    @asynccontextmanager
    async def request(
        self,
        method: str,
        path: str,
        body: bytes | Path,
        *,
        headers: Mapping[str, str] | None = None,
        patience: float | None = None,
    ) -> AsyncIterator[Reply]:
        """Yield the platform's reply once there is one. `patience` bounds each wait for it."""
        pause, server_errors = 0.05, 0
        while True:
            stream, reply = None, None
            try:
                try:
                    stream = reader, writer = await self._connections.take()
                    await self._send(writer, method, path, body, headers or {})
                    reply = Reply(await asyncio.wait_for(http.read_head(reader), patience), reader)
                except http.BROKEN as error:
                    logger.debug("The gateway is away: %r", error)
                else:
                    server_errors += reply.head.status == 500
                    if _is_final(reply.head, server_errors):
                        yield reply
                        return
            finally:
                if stream and reply and _leaves_it_usable(reply):
                    self._connections.give_back(stream)
                elif stream:
                    stream[1].close()
            await asyncio.sleep(max(pause, _asked_pause(reply)))
            pause = min(pause * 2, _LONGEST_PAUSE)

    async def _send(
        self,
        writer: asyncio.StreamWriter,
        method: str,
        path: str,
        body: bytes | Path,
        headers: Mapping[str, str],
    ) -> None:
        ours = {
            "host": self._url.netloc,
            "authorization": f"Bearer {self.token}",
            "content-length": str(body.stat().st_size if isinstance(body, Path) else len(body)),
        }
        head = http.Head((method, f"{PREFIX}{path}", "HTTP/1.1"), {**headers, **ours}).encode()
        if isinstance(body, bytes):
            writer.write(head + body)
            return
        writer.write(head)
        with body.open("rb") as file:
            while piece := file.read(http.CHUNK):
                writer.write(piece)
                await writer.drain()


def _is_final(head: http.Head, server_errors: int) -> bool:
    if RELAYED_HEADER in head.headers:
        return True
    return head.status not in _AWAY and (head.status != 500 or server_errors >= _MOST_SERVER_ERRORS)


def _asked_pause(reply: Reply | None) -> float:
    """This is where a provider's throttling is waited out, at no cost to the platform."""
    seconds = reply.head.headers.get("retry-after", "") if reply else ""
    return min(int(seconds), _LONGEST_ASKED_PAUSE) if seconds.isdecimal() else 0


def _leaves_it_usable(reply: Reply) -> bool:
    """A refusal may have come before the server read all that we sent."""
    is_kept = reply.head.headers.get("connection", "").lower() != "close"
    return reply.is_read and reply.head.status == 200 and is_kept


def _check(head: http.Head, path: str, reply: bytes) -> None:
    if head.status == 401:
        raise Dismissed
    if head.status != 200:
        detail = reply.decode(errors="replace")[:500]
        raise Failed("gateway_error", f"The gateway answered {head.status} to {path}. {detail}")


def _write(file: Any, piece: bytes) -> None:
    # A full disk must not pass for a dropped connection, which would be retried for ever.
    try:
        file.write(piece)
        file.flush()
    except OSError as error:
        raise Failed("host_error", f"The sandbox's disk refused: {error.strerror}.") from error
