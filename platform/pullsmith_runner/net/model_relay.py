"""Pi's model endpoint. The run token is added here, outside the jail."""

from http import HTTPStatus

import h11

from pullsmith_runner.net import http
from pullsmith_runner.net.gateway import Gateway
from pullsmith_runner.tasks import first_of
from pullsmith_wire.protocol import MAX_MODEL_REQUEST_BYTES, MODEL_PATH_HEADER

_PASSED_ON = (b"anthropic-beta", b"x-affinity", b"x-session-affinity", b"x-session-id")


async def relay(gateway: Gateway, request: h11.Request, pi: http.Exchange) -> None:
    body = bytearray()
    async for piece in pi.read_body():
        body += piece
        if len(body) > MAX_MODEL_REQUEST_BYTES:
            pi.refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "request_too_large")
            return
    headers = [(name, value) for name, value in request.headers if name in _PASSED_ON]
    headers.append((MODEL_PATH_HEADER.encode(), request.target))
    await first_of(_forward(gateway, headers, bytes(body), pi), pi.wait_for_hangup())


async def _forward(gateway: Gateway, headers: http.Headers, body: bytes, pi: http.Exchange) -> None:
    async with gateway.request("POST", "/model", body, headers=headers) as (head, pieces):
        theirs = [(name, value) for name, value in head.headers if name != b"connection"]
        theirs.append((b"connection", b"close"))
        pi.send(h11.Response(status_code=head.status_code, reason=head.reason, headers=theirs))
        await pi.send_body(pieces)
