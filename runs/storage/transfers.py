"""Threads for reading and writing stored files, which a slow bucket can hold for minutes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from asgiref.sync import sync_to_async

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# A thread is made only when all others are busy, so in effect no transfer waits for another.
_threads = ThreadPoolExecutor(512, thread_name_prefix="transfer")


async def in_transfer(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """`function` must not use the database, since each of these threads would keep a connection."""
    return await sync_to_async(function, thread_sensitive=False, executor=_threads)(*args, **kwargs)
