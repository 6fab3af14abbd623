"""Pi's model endpoint. The run token is added here, outside the jail."""

import asyncio
from http import HTTPStatus

from pullsmith_runner.net import http
from pullsmith_runner.net.gateway import Gateway
from pullsmith_runner.tasks import first_of
from pullsmith_wire.protocol import MAX_MODEL_REQUEST_BYTES, MODEL_PATH_HEADER

_PASSED_ON = ("anthropic-beta", "x-affinity", "x-session-affinity", "x-session-id")


async def relay(
    gateway: Gateway, head: http.Head, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    body = bytearray()
    async for piece in http.read_body(head, reader):
        body += piece
        if len(body) > MAX_MODEL_REQUEST_BYTES:
            http.answer(writer, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "request_too_large")
            return
    headers = {name: head.headers[name] for name in _PASSED_ON if name in head.headers}
    headers[MODEL_PATH_HEADER] = head.start[1]

    async def forward() -> None:
        async with gateway.request("POST", "/model", bytes(body), headers=headers) as reply:
            start, theirs = reply.head.start, reply.head.headers
            writer.write(http.Head(start, {**theirs, "connection": "close"}).encode())
            await http.write_body(reply.head, reply.pieces(), writer)

    async def until_pi_hangs_up() -> None:
        while await reader.read(http.CHUNK):
            pass

    await first_of(forward(), until_pi_hangs_up())
