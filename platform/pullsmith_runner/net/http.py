"""As much of HTTP/1.1 as the runner needs. The standard library's own cannot be cancelled."""

import asyncio
import base64
import re
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import unquote, urlsplit

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]

CHUNK = 64 * 1024
CONNECT_SECONDS = 15

# Everything that a dropped connection or a malformed message can raise.
BROKEN = (OSError, EOFError, ValueError, asyncio.LimitOverrunError)


@dataclass(frozen=True)
class Head:
    """Begins with (method, target, version) in a request, (version, status, reason) in a reply."""

    start: tuple[str, str, str]
    headers: Mapping[str, str]

    @property
    def status(self) -> int:
        return int(self.start[1])

    def encode(self) -> bytes:
        lines = [" ".join(self.start), *(f"{n}: {value}" for n, value in self.headers.items())]
        return "\r\n".join([*lines, "", ""]).encode("latin-1")


async def read_head(reader: asyncio.StreamReader) -> Head:
    text = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
    first, *lines = text.removesuffix("\r\n\r\n").split("\r\n")
    one, two, three = [*first.split(" ", 2), ""][:3]
    pairs = (line.partition(":") for line in lines)
    head = Head((one, two, three), {name.lower(): value.strip() for name, _, value in pairs})
    if not _is_unambiguous(head):
        raise ValueError("a malformed head")
    return head


def _is_unambiguous(head: Head) -> bool:
    """Heads are passed on, and the next server must not find a second request in one."""
    if any(re.search(r"[\x00-\x20]", word) for word in head.start[:2]):
        return False
    if any(re.search(r"[\0\r\n]", text) for text in (head.start[2], *head.headers.values())):
        return False
    if not all(re.fullmatch(r"[!-~]+", name) for name in head.headers):
        return False
    length, encoding = map(head.headers.get, ("content-length", "transfer-encoding"))
    if length is None:
        return encoding in (None, "chunked")
    return encoding is None and length.isascii() and length.isdigit()


async def read_body(head: Head, reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    if head.headers.get("transfer-encoding") == "chunked":
        while size := int((await reader.readuntil(b"\r\n")).split(b";")[0], 16):
            if size < 0:
                raise ValueError("a negative chunk size")
            async for piece in _read_exactly(reader, size):
                yield piece
            await reader.readexactly(2)
        while await reader.readuntil(b"\r\n") != b"\r\n":  # trailers, and then an empty line
            pass
    else:
        async for piece in _read_exactly(reader, int(head.headers.get("content-length", 0))):
            yield piece


async def write_body(
    head: Head, pieces: AsyncIterator[bytes], writer: asyncio.StreamWriter
) -> None:
    """Framed as the head says."""
    is_chunked = head.headers.get("transfer-encoding") == "chunked"
    async for piece in pieces:
        writer.write(b"%x\r\n%b\r\n" % (len(piece), piece) if is_chunked else piece)
        await writer.drain()
    writer.write(b"0\r\n\r\n" if is_chunked else b"")


async def _read_exactly(reader: asyncio.StreamReader, size: int) -> AsyncIterator[bytes]:
    for offset in range(0, size, CHUNK):
        yield await reader.readexactly(min(CHUNK, size - offset))


async def pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while piece := await reader.read(CHUNK):
        writer.write(piece)
        await writer.drain()


def answer(writer: asyncio.StreamWriter, status: HTTPStatus, text: str) -> None:
    body = f"{text}\n".encode()
    headers = {
        "content-type": "text/plain",
        "content-length": str(len(body)),
        "connection": "close",
    }
    writer.write(Head(("HTTP/1.1", str(status.value), status.phrase), headers).encode() + body)


async def connect(host: str, port: int) -> Stream:
    return await asyncio.wait_for(asyncio.open_connection(host, port), CONNECT_SECONDS)


async def connect_to_proxy(proxy: str) -> tuple[Stream, dict[str, str]]:
    """Also returns the headers that the proxy wants on each request."""
    parts = urlsplit(proxy)
    is_tls = parts.scheme == "https"
    opening = asyncio.open_connection(
        parts.hostname, parts.port or (443 if is_tls else 80), ssl=is_tls
    )
    stream = await asyncio.wait_for(opening, CONNECT_SECONDS)
    if not parts.username:
        return stream, {}
    login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return stream, {"proxy-authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}


async def tunnel(proxy: str, host: str, port: int) -> Stream:
    (reader, writer), headers = await connect_to_proxy(proxy)
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    writer.write(Head(("CONNECT", authority, "HTTP/1.1"), {"host": authority, **headers}).encode())
    reply = await asyncio.wait_for(read_head(reader), CONNECT_SECONDS)
    if reply.status != HTTPStatus.OK:
        writer.close()
        raise ConnectionRefusedError(f"the proxy answered {reply.status}")
    return reader, writer
