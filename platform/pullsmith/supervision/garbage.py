"""Memory in long-lived processes: what is imported stays, and what start-up used goes."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def never_collected() -> Iterator[None]:
    """Collecting would slow the imports, and later stop every stream to walk them all again.

    In a forked worker it would also touch, and so copy, the pages that it shares with the others.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def give_back() -> None:
    """Return freed memory to the system. glibc would keep what migrations used for good."""
    gc.collect()
    with suppress(AttributeError):  # other C libraries have no such function
        ctypes.CDLL(None).malloc_trim(0)
