"""Streams a model call: admit it, reserve its cost, add the real key, meter it, settle."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from typing import NamedTuple

import httpx
from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

from pullsmith_wire.addresses import AddressRefused
from pullsmith_wire.protocol import MODEL_PATH_HEADER, RELAYED_HEADER
from runs.agent.pricing import Usage
from runs.database.threads import in_database
from runs.engine import budget
from runs.engine.endings import fail_run
from runs.failures import Failure
from runs.gateway import inspection
from runs.gateway.dialects import DIALECTS, Json
from runs.gateway.door import Reply, door, json_in
from runs.gateway.metering import Meter
from runs.keys import model_key, redactor_for
from runs.models import Attempt, ModelCall, Run
from workspaces import outbound
from workspaces.redaction import Redactor

_LONGEST_ERROR = 64 * 1024
_LONGEST_LINE = 16 * 1024 * 1024
_RELAYED = {RELAYED_HEADER: "1", "Cache-Control": "no-store", "X-Accel-Buffering": "no"}

_concluding: set[asyncio.Task[None]] = set()


class _Admitted(NamedTuple):
    call: ModelCall
    request: httpx.Request
    output_limit: int | None


@door("POST", hurried=True)
def model(request: HttpRequest, attempt: Attempt) -> Reply:
    try:
        return _respond(_admit(attempt.run, request))
    except budget.Held:
        return HttpResponse(status=503)
    except inspection.NotAllowed as refusal:
        return _error(403, f"Pullsmith refused the request. {refusal}")
    except Failure as failure:
        fail_run(attempt.run, failure)
        # No details: Pi decides from an error's wording, numbers included, whether to try again.
        return _error(403, "Pullsmith has ended this run.")


async def _respond(admitted: _Admitted) -> HttpResponseBase:
    exchange = _exchange(admitted)
    first = await anext(exchange)
    if isinstance(first, HttpResponse):
        await exchange.aclose()
        return first
    return StreamingHttpResponse(exchange, content_type="text/event-stream", headers=_RELAYED)


def _admit(run: Run, request: HttpRequest) -> _Admitted:
    if run.is_ending:
        raise inspection.NotAllowed("The run is over.")
    spec, body = run.model_spec, json_in(request)
    dialect, key = DIALECTS[spec.api], model_key(run)
    inspection.admit(dialect, spec, request.headers.get(MODEL_PATH_HEADER, ""), body)
    call, limit = _reserve(run, body, int(request.headers["Content-Length"]))
    dialect.set_output_limit(body, spec, limit)
    upstream = outbound.client().build_request(
        "POST",
        dialect.url(key.base_url or spec.base_url, spec.id),
        headers=dialect.headers(key.secret, request.headers),
        # The agent may have come across a key in the repository.
        content=redactor_for(run).redact(json.dumps(body, separators=(",", ":"))),
        timeout=httpx.Timeout(settings.MODEL_IDLE_SECONDS, connect=15),
    )
    return _Admitted(call, upstream, limit)


def _reserve(run: Run, body: Json, size: int) -> tuple[ModelCall, int | None]:
    spec, dialect = run.model_spec, DIALECTS[run.model_spec.api]
    asked = dialect.output_limit(body)
    # For a model with no known limit Pi's figure may be a placeholder. It can only lower ours.
    most_output = spec.max_output and min(asked or spec.max_output, spec.max_output)
    most_input = inspection.most_input_tokens(dialect, spec, body, size)
    call, limit = budget.reserve(run, budget.Demand(size, most_input, most_output))
    return call, limit and min(limit, asked or limit)


async def _exchange(admitted: _Admitted) -> AsyncGenerator[HttpResponse | bytes, None]:
    """Yield an error response, or b"" and then the stream. However it ends, the call is settled."""
    call, run = admitted.call, admitted.call.run
    meter = Meter(DIALECTS[run.model_spec.api].read_usage, call.request_bytes)
    redactor = redactor_for(run)
    reply, failure, is_billed = None, None, True
    holding = asyncio.create_task(_keep_holding(call))
    try:
        reply = await outbound.client().send(admitted.request, stream=True)
        if reply.status_code != 200:
            said = await outbound.read_up_to(reply, _LONGEST_ERROR)
            text = redactor.redact(said.decode(errors="replace"))
            failure, is_billed = _provider_failure(run, reply.status_code, text), False
            yield _relayed_error(reply.status_code, text)
            return
        yield b""
        async for lines in _whole_lines(reply):
            meter.feed(lines)
            yield _redact_errors(redactor, lines)
    except (httpx.HTTPError, AddressRefused, OSError) as error:
        # In mid-stream we just stop. Pi sees a reply without an end, and tries again.
        failure = _transport_failure(admitted.request.url.host, error)
        if reply is None:
            is_billed = isinstance(error, httpx.ReadTimeout | httpx.ReadError)
        if reply is None or reply.status_code != 200:
            status = 403 if isinstance(error, AddressRefused) else 502
            yield _error(status, redactor.redact(failure.message))
    finally:
        holding.cancel()
        usage = meter.usage(admitted.output_limit) if is_billed else Usage()
        concluding = asyncio.create_task(_conclude(call, reply, usage, failure))
        _concluding.add(concluding)
        concluding.add_done_callback(_concluding.discard)
        # A failure must be on record before the runner reports. Otherwise the agent need not wait:
        # the call's reservation holds until it is settled.
        if failure:
            await asyncio.shield(concluding)


async def _conclude(
    call: ModelCall, reply: httpx.Response | None, usage: Usage, failure: Failure | None
) -> None:
    with suppress(Error):  # with the database away, the sweep settles it later
        await in_database(budget.settle, call, usage, failure)
    if reply:
        await reply.aclose()


async def _keep_holding(call: ModelCall) -> None:
    while True:
        await asyncio.sleep(settings.LEASE_SECONDS / 4)
        with suppress(Error):
            await in_database(budget.keep_holding, call)


async def _whole_lines(reply: httpx.Response) -> AsyncIterator[bytes]:
    pending = bytearray()
    async for chunk in reply.aiter_bytes():
        lines, line_break, rest = chunk.rpartition(b"\n")
        if line_break:
            yield bytes(pending) + lines + line_break
            pending.clear()
        pending += rest
        if len(pending) > _LONGEST_LINE:
            raise httpx.DecodingError("its answer is not a stream of events")
    yield bytes(pending)


def _redact_errors(redactor: Redactor, lines: bytes) -> bytes:
    """An error can also arrive as an event in the stream, and may quote the key."""
    if b"error" not in lines:
        return lines
    return redactor.redact(lines.decode(errors="replace")).encode()


def _provider_failure(run: Run, status: int, text: str) -> Failure:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        text = str(json.loads(text)["error"]["message"])
    said = f"{run.model_spec.provider} answered {status}: {text.strip().rstrip('.')}."
    if status in (401, 403):
        return Failure("provider_unauthorized", f"{said} Check the model key.")
    return Failure("provider_error", said)


def _transport_failure(host: str, error: Exception) -> Failure:
    if isinstance(error, AddressRefused):
        return Failure("address_refused", f"baseUrl: {error}")
    if isinstance(error, httpx.ReadTimeout):
        message = f"The model sent nothing for {settings.MODEL_IDLE_SECONDS} seconds."
        return Failure("provider_stalled", message)
    cause = str(error) or type(error).__name__
    return Failure("provider_unreachable", f"The connection to {host} failed: {cause}")


def _error(status: int, message: str) -> HttpResponse:
    """In a shape that every provider's SDK can read."""
    error = {"type": "error", "error": {"type": "gateway", "code": status, "message": message}}
    return _relayed_error(status, json.dumps(error))


def _relayed_error(status: int, text: str) -> HttpResponse:
    status = status if 400 <= status < 600 else 400
    return HttpResponse(text, status=status, content_type="application/json", headers=_RELAYED)
