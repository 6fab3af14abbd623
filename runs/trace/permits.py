"""Asks again and again whether a follower still has access, without holding up its events."""

import asyncio
import math
import random
import time
from collections.abc import Callable

from runs.db.threads import in_database

Check = Callable[[], bool]

_VALID_SECONDS = 5
_RENEW_AFTER_SECONDS = (2.5, 3.5)  # a range, so that those who connect together drift apart

_rounds: dict[int, tuple[list[Check], asyncio.Task[dict[Check, bool]]]] = {}


class Permit:
    """Is renewed shortly before it lapses, so that events seldom wait for the check."""

    def __init__(self, is_allowed: Check) -> None:
        self._is_allowed, self._checked_at = is_allowed, time.monotonic()
        self._renewal = asyncio.create_task(self._renew())

    async def holds(self) -> bool:
        while self._renewal.done() or time.monotonic() - self._checked_at >= _VALID_SECONDS:
            if not await self._renewal:
                return False
            self._renewal = asyncio.create_task(self._renew())
        return True

    def close(self) -> None:
        self._renewal.cancel()

    async def _renew(self) -> bool:
        due_at = max(self._checked_at + random.uniform(*_RENEW_AFTER_SECONDS), time.monotonic())
        is_allowed = await _check_in_round(math.ceil(due_at), self._is_allowed)
        self._checked_at = time.monotonic()
        return is_allowed


async def _check_in_round(second: int, check: Check) -> bool:
    """All that fall due in one second share a trip to a thread, which costs more than a check."""
    if second not in _rounds:
        _rounds[second] = [], asyncio.create_task(_hold_round(second))
    checks, results = _rounds[second]
    checks.append(check)
    return (await asyncio.shield(results))[check]  # one who leaves must not cancel it for all


async def _hold_round(second: int) -> dict[Check, bool]:
    try:
        await asyncio.sleep(second - time.monotonic())
    finally:
        checks, _ = _rounds.pop(second)
    return await in_database(lambda: {check: check() for check in checks})
