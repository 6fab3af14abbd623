"""Counts each token's requests in this process's memory, so that a read is not also a write."""

from time import time

from django.conf import settings
from django.core.cache import caches

from workspaces.errors import TooFast
from workspaces.models import ApiToken


def count_request(token: ApiToken) -> None:
    minute, second = divmod(int(time()), 60)
    counts, key = caches["memory"], f"requests:{token.pk}:{minute}"
    counts.add(key, 0, timeout=120)
    if counts.incr(key) > (limit := settings.API_REQUESTS_PER_MINUTE):
        raise TooFast(f"A token may make {limit} requests a minute.", retry_after=60 - second)
