"""What the benchmarks with many runs share."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil

from benchmarks.harness import memory_mb

PATIENCE_SECONDS = 300


def percentile(values, share):
    return sorted(values)[math.ceil(len(values) * share / 100) - 1]


def held_by(barrier, reply):
    """A reply that the model gives only when every party has reached the barrier."""

    def wait(request):
        barrier.wait(PATIENCE_SECONDS)
        return reply

    return wait


def mb_beyond_pi(server):
    """All of the install but Node: web, workers, PostgreSQL, runners, sandboxes and git."""
    total = 0
    for process in server.processes():
        with suppress(psutil.Error):  # it has just ended
            if not process.exe().endswith("/bin/node"):
                total += memory_mb([process])
    return total


@contextmanager
def sampling(take_sample, *, pause):
    """Yield a list that fills with samples while the block runs."""
    samples, ended = [], threading.Event()

    def keep_sampling():
        samples.append(take_sample())
        while not ended.wait(pause):
            samples.append(take_sample())

    with ThreadPoolExecutor(1) as thread:
        sampler = thread.submit(keep_sampling)
        try:
            yield samples
        finally:
            ended.set()
        sampler.result()
