import json
from collections.abc import AsyncIterator
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from django.db import connection
from django.http import StreamingHttpResponse
from ninja import Header, Query, Router

from runs.api.limited import RUN_READER
from runs.models import Event, Run
from runs.trace.feed import follow
from runs.trace.reading import read_events
from workspaces.access import access
from workspaces.api.auth import Caller, Slug
from workspaces.api.paging import LongLimit, Page, read_position
from workspaces.errors import Refusal
from workspaces.paging import PAGE_BYTES
from workspaces.validation import Record

router = Router(tags=["Runs"], by_alias=True)

_LAST_SEQ = 2**31 - 1

Seq = Annotated[int, Query(ge=0, le=_LAST_SEQ, description="The last `seq` that you have.")]
LastEventId = Annotated[
    str, Header(alias="Last-Event-ID", description="As `after`. A reconnecting client sends it.")
]

_FRAME = (
    'id: 1\ndata: {"id": 1, "seq": 1, "type": "note", "at": "2026-01-05T09:00:00.000Z", '
    '"data": {"text": "The agent changed nothing."}}\n\n'
)
_STREAM = {"content": {"text/event-stream": {"schema": {"type": "string"}, "example": _FRAME}}}


class EventView(Record):
    id: int
    seq: int
    type: str
    at: datetime
    data: dict[str, Any]


@router.get(
    "/runs/{id}/events",
    auth=RUN_READER,
    response=Page[EventView],
    openapi_extra={"responses": {200: _STREAM}},
)
def list_events(
    request: Caller,
    slug: Slug,
    id: str,
    after: Seq = 0,
    cursor: str = "",
    limit: LongLimit = 1000,
    last_event_id: LastEventId = "",
) -> object:
    """Oldest first. With `Accept: text/event-stream`, a stream that ends with the run."""
    run = access(request.auth, Run, id)
    if position := cursor or last_event_id:
        after = read_position(position)
    if "text/event-stream" in request.headers.get("Accept", ""):
        connection.close()  # or the request would hold it for as long as the stream lasts
        return StreamingHttpResponse(
            _stream(request, run.pk, after),
            content_type="text/event-stream",
            headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
        )
    found = read_events(run.pk, after, most=limit, most_bytes=PAGE_BYTES)
    following = str(found.events[-1].seq) if found.has_more else None
    return {"items": [event.as_json() for event in found.events], "next": following}


async def _stream(request: Caller, run_id: UUID, after: int) -> AsyncIterator[str]:
    async for frames in follow(run_id, after, _frame, while_allowed=lambda: _is_admitted(request)):
        yield "".join(frames) or ": still here\n\n"


def _frame(event: Event) -> str:
    return f"id: {event.seq}\ndata: {json.dumps(event.as_json())}\n\n"


def _is_admitted(request: Caller) -> bool:
    try:
        return RUN_READER(request) is not None
    except Refusal:
        return False
