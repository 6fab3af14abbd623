"""Pages by position rather than by offset: fast at any depth, and steady while rows arrive."""

from datetime import UTC, datetime, timedelta
from typing import TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet

from workspaces.errors import Invalid
from workspaces.models import Owned

Row = TypeVar("Row", bound=Owned)

_EPOCH = datetime.fromtimestamp(0, UTC)
_TICK = timedelta(microseconds=1)


def newest_first(rows: QuerySet[Row], cursor: str, limit: int) -> tuple[list[Row], str | None]:
    """A page of rows, and the cursor of the next page if there is one."""
    if cursor:
        at, row_id = _position(cursor)
        rows = rows.filter(Q(created_at__lt=at) | Q(pk__lt=row_id), created_at__lte=at)
    found = list(rows.order_by("-created_at", "-pk")[: limit + 1])
    if len(found) <= limit:
        return found, None
    last = found[limit - 1]
    return found[:limit], f"{(last.created_at - _EPOCH) // _TICK}-{last.pk.hex}"


def _position(cursor: str) -> tuple[datetime, UUID]:
    try:
        ticks, row_id = cursor.split("-")
        return _EPOCH + int(ticks) * _TICK, UUID(row_id)
    except (ValueError, OverflowError):
        raise Invalid({"cursor": "Pass the `next` of an earlier page."}) from None
