"""While GitHub lets requests hang, one at a time finds out whether it is back.

Otherwise the retries of a few runs would keep every worker waiting for its timeout.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from django.core.cache import cache

from runs.failures import Outage

_HANGS, _PROBE = "github-hangs", "github-probe"
_REMEMBERED_SECONDS = 300
_PROBE_SECONDS = 40  # longer than a request's timeout, in case its worker dies


@contextmanager
def guarded() -> Iterator[None]:
    is_probe = bool(cache.get(_HANGS))
    if is_probe and not cache.add(_PROBE, True, _PROBE_SECONDS):
        raise Outage("github_unreachable", "GitHub does not answer in time.")
    try:
        yield
    except httpx.TimeoutException:
        cache.set(_HANGS, True, _REMEMBERED_SECONDS)
        raise
    else:
        if is_probe:
            cache.delete(_HANGS)
    finally:
        if is_probe:
            cache.delete(_PROBE)
