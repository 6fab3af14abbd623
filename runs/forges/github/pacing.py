"""Keeps a credential's writes apart, across all runs, triggers and hosts. Nobody sleeps for it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.cache import cache

from runs.db.locks import exclusively
from runs.failures import Pending
from runs.forges.base import Refused

# Those who wait are told to come back a little more than a gap apart, since steps vary in length.
_SPACING = 1.25


@contextmanager
def paced(credential: str) -> Iterator[None]:
    """Raises Pending if it is too soon. A step must therefore remember each write that it made."""
    gap, key = settings.GITHUB_WRITE_GAP_MS / 1000, f"github-writes:{credential}"
    if gap:
        _take_turn(key, int(credential[:15], 16), gap)
    try:
        yield
    except Refused:
        cache.delete(key)  # or a step that repeats this write would never get to its next one
        raise


def _take_turn(key: str, lock: int, gap: float) -> None:
    with exclusively(lock):
        now = time.time()
        free_at, end_of_line = cache.get(key, (0, 0))
        if now >= free_at:
            cache.set(key, (now + gap, end_of_line))
            return
        come_back = max(free_at, end_of_line)
        cache.set(key, (free_at, come_back + gap * _SPACING))
    raise Pending(come_back - now)
