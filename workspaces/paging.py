"""Divides lists into pages that are bounded in rows and in bytes.

A history is paged by position: that is fast at any depth, and steady while rows arrive.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import TypeVar
from uuid import UUID

from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from workspaces.errors import Invalid
from workspaces.models import Owned

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Owned)

PAGE_BYTES = 1_000_000

_ROWS_AT_A_TIME = 50
_NAMES_ON_A_PAGE = 100
_EPOCH = datetime.fromtimestamp(0, UTC)
_TICK = timedelta(microseconds=1)


def newest_first(
    rows: QuerySet[Row], cursor: str, limit: int, size_of: Callable[[Row], int] = lambda _: 0
) -> tuple[list[Row], str | None]:
    """A page of rows, and the cursor of the next page if there is one."""
    found, has_more = fill_page(_read_from(rows, cursor, limit), limit, size_of)
    return found, _cursor_after(found[-1]) if has_more else None


def fill_page(
    items: Iterable[Item], limit: int, size_of: Callable[[Item], int]
) -> tuple[list[Item], bool]:
    """Also tells whether any are left. The item that passes `PAGE_BYTES` is the page's last."""
    page: list[Item] = []
    size = 0
    for item in items:
        if len(page) == limit or size >= PAGE_BYTES:
            return page, True
        page.append(item)
        size += size_of(item)
    return page, False


def by_name(rows: QuerySet[Row], number: str | None) -> Page[Row]:
    """For what people look up by its name. Any number that is no page gives the nearest one."""
    return Paginator(rows.order_by(Lower("name"), "pk"), _NAMES_ON_A_PAGE).get_page(number)


def _read_from(rows: QuerySet[Row], cursor: str, limit: int) -> Iterator[Row]:
    """A few at a time, since large rows fill a page long before its limit."""
    count = min(limit, _ROWS_AT_A_TIME) + 1
    while True:
        found = list(_older_than(cursor, rows).order_by("-created_at", "-pk")[:count])
        yield from found
        if len(found) < count:
            return
        cursor = _cursor_after(found[-1])


def _older_than(cursor: str, rows: QuerySet[Row]) -> QuerySet[Row]:
    if not cursor:
        return rows
    at, row_id = _position(cursor)
    return rows.filter(Q(created_at__lt=at) | Q(pk__lt=row_id), created_at__lte=at)


def _cursor_after(row: Owned) -> str:
    return f"{(row.created_at - _EPOCH) // _TICK}-{row.pk.hex}"


def _position(cursor: str) -> tuple[datetime, UUID]:
    try:
        ticks, row_id = cursor.split("-")
        return _EPOCH + int(ticks) * _TICK, UUID(row_id)
    except (ValueError, OverflowError):
        raise Invalid({"cursor": "Pass the `next` of an earlier page."}) from None
