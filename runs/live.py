"""Lets the web process wait for news of a run without holding a database connection."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, ParamSpec, TypeVar, cast
from uuid import UUID

import psycopg
from channels.db import DatabaseSyncToAsync
from django.db import connection

from runs.trace import CONTROL_CHANNEL, EVENTS_CHANNEL

logger = logging.getLogger(__name__)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_waiters: dict[tuple[str, str], set[asyncio.Event]] = defaultdict(set)


async def in_database(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Run blocking code in a thread that hands its connection back straight afterwards."""
    in_thread = DatabaseSyncToAsync(function, thread_sensitive=False)
    return cast(Result, await in_thread(*args, **kwargs))


def outside_database(work: Coroutine[Any, Any, Result]) -> Result:
    """The reverse: from blocking code, wait for the network with the connection handed back."""
    if not connection.in_atomic_block:
        connection.close()
    with ThreadPoolExecutor(1) as thread:  # this one may have an event loop already
        return thread.submit(asyncio.run, work).result()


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


async def wait_for(news: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(news.wait(), seconds)
    news.clear()


def _wake(*keys: tuple[str, str]) -> None:
    for key in keys:
        for news in _waiters.get(key, ()):
            news.set()
