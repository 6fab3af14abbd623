"""Reads a provider's stream of server-sent events, in any of the dialects."""

import json
import re
from collections.abc import AsyncIterator
from typing import Any

import httpx

Json = dict[str, Any]

_BLANK_LINE = re.compile(rb"\n\r?\n")
_LONGEST_EVENT = 16 * 1024 * 1024


async def batches(reply: httpx.Response) -> AsyncIterator[list[bytes]]:
    """The whole events that have arrived, so that Pi never gets a part of one that is withheld."""
    pending = bytearray()
    async for chunk in reply.aiter_bytes():
        searched = max(len(pending) - 2, 0)
        pending += chunk
        if ends := [found.end() for found in _BLANK_LINE.finditer(pending, searched)]:
            yield [bytes(pending[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
            del pending[: ends[-1]]
        if len(pending) > _LONGEST_EVENT:
            raise httpx.DecodingError("its answer is not a stream of events")
    if pending:
        yield [bytes(pending)]


def data_of(event: bytes) -> Json:
    """Google reports an error as plain JSON between the events, so that is read as well."""
    lines = [line[5:] for line in event.splitlines() if line.startswith(b"data:")]
    return object_in(b"\n".join(lines) or event)


def object_in(text: bytes) -> Json:
    try:
        value = json.loads(text.decode(errors="replace"))
    except (ValueError, RecursionError):
        return {}
    match value:
        case dict(found) | [dict(found)]:
            return found
    return {}


def is_event(text: bytes) -> bool:
    return text.lstrip()[:1] in (b"", b":") or bool(
        re.search(rb"^(data|event|id|retry):", text, re.M)
    )


def error_in(data: Json) -> Json | None:
    match data:
        case {"error": dict(error)} | {"response": {"error": dict(error)}} if error:
            return error
        case {"error": str(message)} if message:
            return {"message": message}
        case {"type": "error"} | {"object": "error"}:
            return data
        case {"type": "response.failed"} | {"choices": [{"finish_reason": "error"}]}:
            return {"message": "The answer failed"}
    return None


def ends_the_answer(data: Json) -> bool:
    match data:
        case {"type": "message_stop" | "response.completed" | "response.incomplete"}:
            return True
        case {"choices": [{"finish_reason": reason}]} | {"candidates": [{"finishReason": reason}]}:
            return bool(reason)
        case {"promptFeedback": {"blockReason": _}}:
            return True
    return False
