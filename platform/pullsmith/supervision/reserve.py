"""Keeps a worker in reserve until the others are not enough.

A fork costs 3 MB until it first works. Then it copies about 30 MB of the pages that it shared, and
takes a connection to the database. django-q2 hands out tasks in turn, so all would do that at once.
"""

import fcntl
import time
from pathlib import Path
from typing import Any

from django_q.signals import post_execute_in_worker, post_spawn, pre_execute

from pullsmith.install import files

# All have to be busy at each of these looks, since short tasks often overlap for a moment.
_LOOKS = 5
_SECONDS_BETWEEN_LOOKS = 0.025


def keep_in_new_workers(lock_file: Path) -> None:
    """Call this before the cluster starts. A worker that it recycles goes back into reserve."""

    def on_spawn(**_: Any) -> None:
        worker = Worker(lock_file)
        worker.wait_until_needed()
        pre_execute.connect(worker.note_busy, weak=False)
        post_execute_in_worker.connect(worker.note_idle, weak=False)

    post_spawn.connect(on_spawn, weak=False)


class Worker:
    """The idle ones share a lock, so it is free exactly while all are busy or gone."""

    def __init__(self, lock_file: Path) -> None:
        self._lock = files.open_private(lock_file)

    def wait_until_needed(self) -> None:
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        while not all(self._look_again() for _ in range(_LOOKS)):
            fcntl.flock(self._lock, fcntl.LOCK_EX)
        self.note_idle()

    def note_busy(self, **_: Any) -> None:
        fcntl.flock(self._lock, fcntl.LOCK_UN)

    def note_idle(self, **_: Any) -> None:
        fcntl.flock(self._lock, fcntl.LOCK_SH)

    def _look_again(self) -> bool:
        """Returns whether nobody is idle. We then hold the lock, so no other leaves the reserve."""
        fcntl.flock(self._lock, fcntl.LOCK_UN)
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True
