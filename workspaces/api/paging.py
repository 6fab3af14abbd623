import functools
from collections.abc import Callable, Sequence
from typing import Annotated, Generic, TypeVar

from django.db.models import QuerySet
from ninja import Query

from workspaces.errors import Invalid
from workspaces.models import Owned
from workspaces.paging import newest_first
from workspaces.validation import Record

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Owned)

Limit = Annotated[int, Query(ge=1, le=200)]
LongLimit = Annotated[int, Query(ge=1, le=1000)]


class Page(Record, Generic[Item]):
    items: list[Item]
    next: str | None = None


def page_of(
    rows: QuerySet[Row], view: Callable[[Row], Record], cursor: str, limit: int
) -> dict[str, object]:
    view = functools.cache(view)
    found, following = newest_first(
        rows, cursor, limit, size_of=lambda row: len(view(row).model_dump_json().encode())
    )
    return {"items": list(map(view, found)), "next": following}


def slice_of(items: Sequence[Item], cursor: str, limit: int) -> dict[str, object]:
    """A page of a list that is computed whole, in a steady order."""
    start = read_position(cursor or "0")
    end = start + limit
    return {"items": items[start:end], "next": str(end) if end < len(items) else None}


def read_position(cursor: str) -> int:
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise Invalid({"cursor": "Pass the `next` of an earlier page."})
    return int(cursor)
