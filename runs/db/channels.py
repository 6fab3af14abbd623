"""Lets the web process wait for news of a run without holding a database connection."""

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
                async for notice in database.notifies():
                    _wake((notice.channel, notice.payload))
        except psycopg.Error as error:
            logger.warning("Lost the connection for live events: %s", error)
            await asyncio.sleep(1)


@contextmanager
def subscription(channel: str, run_id: UUID) -> Iterator[asyncio.Event]:
    """Subscribe first and read afterwards, or news may fall between the two."""
    key, news = (channel, str(run_id)), asyncio.Event()
    _waiters[key].add(news)
    try:
        yield news
    finally:
        _waiters[key].discard(news)
        if not _waiters[key]:
            del _waiters[key]


async def wait_for(news: asyncio.Event, seconds: float) -> bool:
    """Returns whether there was news."""
    with suppress(TimeoutError):
        await asyncio.wait_for(news.wait(), seconds)
    there_was_news = news.is_set()
    news.clear()
    return there_was_news


def _wake(*keys: tuple[str, str]) -> None:
    for key in keys:
        for news in _waiters.get(key, ()):
            news.set()
