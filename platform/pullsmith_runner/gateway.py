"""The runner's line to the platform. While the platform is away, every request waits."""

import asyncio
import functools
import json
import logging
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pullsmith_runner import http
from pullsmith_runner.failures import Failed
from pullsmith_wire.addresses import proxy_for
from pullsmith_wire.protocol import PREFIX, RELAYED_HEADER

logger = logging.getLogger(__name__)

_AWAY = (502, 503, 504)
_LONGEST_PAUSE = 1.0
_MOST_SERVER_ERRORS = 5

Reply = tuple[http.Head, asyncio.StreamReader]


class Dismissed(Exception):
    """The token is no longer good: the platform has moved on without this runner."""


class Gateway:
    def __init__(self, url: str, token: str) -> None:
        self._url = urlsplit(url)
        self.token = token

    async def call(self, method: str, path: str, data: Any = None, *, patience: float = 30) -> Any:
        body = data if isinstance(data, Path) else json.dumps(data).encode()
        while True:
            try:
                async with self.request(method, path, body, patience=patience) as (head, reader):
                    reply = b"".join([piece async for piece in http.read_body(head, reader)])
            except http.BROKEN:
                await asyncio.sleep(_LONGEST_PAUSE)
                continue
            _check(head, path, reply)
            return json.loads(reply)

    async def knock(self) -> int:
        """The status of one request, with no second try."""
        reader, writer = await self._connect()
        try:
            await self._send(writer, "GET", "/job", b"", {})
            return (await http.read_head(reader)).status
        finally:
            writer.close()

    async def download(self, path: str, target: Path) -> None:
        while True:
            with target.open("wb") as file:
                try:
                    async with self.request("GET", path, b"", patience=30) as (head, reader):
                        _check(head, path, b"")
                        async for piece in http.read_body(head, reader):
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
            writer = None
            try:
                try:
                    reader, writer = await self._connect()
                    await self._send(writer, method, path, body, headers or {})
                    head = await asyncio.wait_for(http.read_head(reader), patience)
                except http.BROKEN as error:
                    logger.debug("The gateway is away: %r", error)
                else:
                    server_errors += head.status == 500
                    if _is_final(head, server_errors):
                        yield head, reader
                        return
            finally:
                if writer:
                    writer.close()
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    async def _connect(self) -> http.Stream:
        host, is_tls = self._url.hostname or "", self._url.scheme == "https"
        port = self._url.port or (443 if is_tls else 80)
        proxy = proxy_for(self._url.scheme, host, port)
        reader, writer = await (
            http.tunnel(proxy, host, port) if proxy else http.connect(host, port)
        )
        if is_tls:
            await writer.start_tls(_tls_context(), server_hostname=host)
        return reader, writer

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
            "connection": "close",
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


@functools.cache
def _tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()
