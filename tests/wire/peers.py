"""Loopback servers for the far side of a connection."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

CONNECTED = b"HTTP/1.1 200 OK\r\n\r\n"
HELLO = b"HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nhello"
HINTS = b"HTTP/1.1 103 Early Hints\r\nlink: </a>\r\n\r\n"


async def to_loopback(host, port):
    return ["127.0.0.1"]


@asynccontextmanager
async def peer(tls=None, *, reply=HELLO, connected=CONNECTED):
    """An origin, or a proxy that is its own origin. `.heard` is all that it was sent."""
    seen = SimpleNamespace(heard="")

    async def serve(reader, writer):
        try:
            while data := await reader.read(65536):
                seen.heard += data.decode()
                if data.startswith(b"CONNECT"):
                    writer.write(connected)
                elif data.startswith(b"GET") or data.endswith(b"END"):
                    writer.write(reply)
                    return
        finally:
            writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls) as server:
        seen.port = server.sockets[0].getsockname()[1]
        yield seen
