"""Keeps a credential's writes apart, across all runs, triggers and hosts."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.cache import cache

from runs.db.locks import exclusively
from runs.failures import Pending
from runs.forges.base import Refused

# Steps vary in length, so one that comes back for its turn may be a little early. It sleeps for up
# to this share of the gap or of a second, rather than go to the end of the line and waste the turn.
_LEEWAY = 0.25


@contextmanager
def paced(credential: str) -> Iterator[None]:
    """Raises Pending if it is too soon. A step must therefore remember each write that it made."""
    gap, key = settings.GITHUB_WRITE_GAP_MS / 1000, f"github-writes:{credential}"
    if gap:
        time.sleep(_take_turn(key, int(credential[:15], 16), gap))
    try:
        yield
    except Refused:
        cache.delete(key)  # or a step that repeats this write would never get to its next one
        raise


def _take_turn(key: str, lock: int, gap: float) -> float:
    """Returns the seconds until the turn."""
    with exclusively(lock):
        now = time.time()
        free_at, end_of_line = cache.get(key, (0, 0))
        if (early := max(free_at - now, 0)) <= _LEEWAY * min(gap, 1):
            cache.set(key, (now + early + gap, end_of_line))
            return float(early)
        come_back = max(free_at, end_of_line)
        cache.set(key, (free_at, come_back + gap))
    raise Pending(come_back - now)
