"""One supervised process, with the process group that it leads."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

logger = logging.getLogger(__name__)

STABLE_SECONDS = 10  # a child that lived this long is restarted at once
MAX_DELAY_SECONDS = 15


class Child:
    """Runs the module of this package that is named `role`, with descriptors as its arguments."""

    def __init__(self, role: str, descriptors: Sequence[int] = ()) -> None:
        self.role = role
        self._descriptors = descriptors
        self._process: subprocess.Popen[bytes] | None = None
        self._started_at = 0.0
        self._start_after = 0.0
        self._delay = 0.0

    @property
    def age(self) -> float:
        return time.monotonic() - self._started_at if self._process else 0

    def keep_running(self) -> None:
        if self._process and (status := self._process.poll()) is not None:
            self._back_off()
            logger.warning("The %s process ended with status %d. Restarting.", self.role, status)
            self.kill()
        if not self._process and time.monotonic() >= self._start_after:
            self._start()

    def ask_to_stop(self) -> None:
        # The leader alone: a signal to the group would end the cluster's tasks half-way.
        if self._process:
            self._process.terminate()

    def wait(self, deadline: float) -> None:
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(max(0, deadline - time.monotonic()))

    def kill(self) -> None:
        """End the whole group. Runners are in sessions of their own, and carry on."""
        if self._process:
            with self._process, suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process = None

    def _start(self) -> None:
        # -P keeps the current folder, which may hold a `runs` of its own, off the import path.
        command = [sys.executable, "-P", "-m", f"{__package__}.{self.role}"]
        self._process = subprocess.Popen(
            [*command, *map(str, self._descriptors)],
            env=os.environ | {"PULLSMITH_ROLE": self.role},
            stdin=subprocess.PIPE,  # `parent_watch` ends the child when this closes
            pass_fds=self._descriptors,
            start_new_session=True,
        )
        self._started_at = time.monotonic()

    def _back_off(self) -> None:
        if self.age > STABLE_SECONDS:
            self._delay = 0
        self._start_after = time.monotonic() + self._delay
        self._delay = min(2 * self._delay + 0.5, MAX_DELAY_SECONDS)
