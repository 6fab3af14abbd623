"""Appends to a run's trace, and tells whoever follows the run."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.utils import timezone

from pullsmith_wire.protocol import ANSWER_LIMIT, EVENT_TEXT_LIMIT
from runs.keys import redactor_for
from runs.models import Event, Run

EVENTS_CHANNEL = "pullsmith_events"
CONTROL_CHANNEL = "pullsmith_control"

_KEPT_LONGER = {"prompt", "message"}


class Entry(NamedTuple):
    type: str
    data: dict[str, Any]
    at: datetime | None = None


def record(run: Run, event_type: str, /, **data: Any) -> None:
    append(run, [Entry(event_type, data)])


def note(run: Run, text: str) -> None:
    record(run, "note", text=text)


@transaction.atomic(savepoint=False)
def append(run: Run, entries: Sequence[Entry]) -> None:
    redactor, now = redactor_for(run), timezone.now()
    first = _take_numbers(run, len(entries))
    Event.objects.bulk_create(
        Event(
            run=run,
            seq=seq,
            type=entry.type,
            at=entry.at or now,
            data=redactor.clean(
                entry.data, ANSWER_LIMIT if entry.type in _KEPT_LONGER else EVENT_TEXT_LIMIT
            ),
        )
        for seq, entry in enumerate(entries, first)
    )


def notify(channel: str, subject: object) -> None:
    """PostgreSQL delivers this when the transaction commits, and not at all if it does not."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_notify(%s, %s)", [channel, str(subject)])


def _take_numbers(run: Run, count: int) -> int:
    # The update locks the run's row until commit, so events become visible in their order.
    # Followers are notified by the same statement, which saves a round trip for every event.
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE runs_run SET last_seq = last_seq + %s WHERE id = %s"
            " RETURNING last_seq, pg_notify(%s, id::text)",
            [count, run.pk, EVENTS_CHANNEL],
        )
        return int(cursor.fetchone()[0]) - count + 1
