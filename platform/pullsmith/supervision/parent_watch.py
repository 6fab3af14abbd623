"""Makes a child die with its supervisor, even one that gets no chance to stop it."""

import os
import signal
import threading
from pathlib import Path


def start() -> None:
    """Kill our process group when standard input ends.

    It is a pipe whose other end only the supervisor holds. Linux's parent-death signal would
    reach this process alone, and the cluster's orphans would go on taking tasks.
    """
    pipe = os.dup(0)
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)  # or a program that we start could wait on it for ever
    threading.Thread(target=_die_at_end, args=[pipe], name="parent-watch", daemon=True).start()


def _die_at_end(pipe: int) -> None:
    os.read(pipe, 1)
    os.killpg(os.getpid(), signal.SIGKILL)
