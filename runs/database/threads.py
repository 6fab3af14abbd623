"""Crosses between blocking code and an event loop, so that nobody waits with a connection."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar, cast

from channels.db import DatabaseSyncToAsync
from django.db import connection

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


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
