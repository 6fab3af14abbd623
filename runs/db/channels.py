"""Lets the web process wait for a change to a run without holding a database connection."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

import psycopg
from django.db import connection

logger = logging.getLogger(__name__)

EVENTS_CHANNEL = "pullsmith_events"
CONTROL_CHANNEL = "pullsmith_control"

_waiters: dict[tuple[str, str], set[asyncio.Event]] = defaultdict(set)


def notify(channel: str, subject: object) -> None:
    """PostgreSQL delivers this when the transaction commits, and not at all if it does not."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_notify(%s, %s)", [channel, str(subject)])


def connection_parameters() -> dict[str, Any]:
    """For a connection of one's own, to LISTEN on."""
    parameters = connection.get_connection_params()
    return {**parameters, "cursor_factory": None, "context": None, "autocommit": True}


async def listen() -> None:
    """Pass PostgreSQL's notifications on to subscribers, for as long as the process lives."""
    while True:
        try:
            async with await psycopg.AsyncConnection.connect(**connection_parameters()) as database:
                await database.execute(f"LISTEN {EVENTS_CHANNEL}; LISTEN {CONTROL_CHANNEL}")
                # Whatever was announced while we were away is lost, so everybody looks again.
                _wake(*_waiters)
                async for notification in database.notifies():
                    _wake((notification.channel, notification.payload))
        except psycopg.Error as error:
            logger.warning("Lost the connection for live events: %s", error)
            await asyncio.sleep(1)


@contextmanager
def subscription(channel: str, run_id: UUID) -> Iterator[asyncio.Event]:
    """Subscribe first and read afterwards, or a notification may fall between the two."""
    key, notified = (channel, str(run_id)), asyncio.Event()
    _waiters[key].add(notified)
    try:
        yield notified
    finally:
        _waiters[key].discard(notified)
        if not _waiters[key]:
            del _waiters[key]


async def wait_for(notified: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(notified.wait(), seconds)
    notified.clear()


def _wake(*keys: tuple[str, str]) -> None:
    for key in keys:
        for notified in _waiters.get(key, ()):
            notified.set()
