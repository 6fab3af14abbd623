"""How many runs may have a sandbox at once."""

import os
from contextlib import suppress
from pathlib import Path

from pullsmith import environment
from pullsmith.errors import OperatorError
from runs.sandboxes.registry import capabilities_of

_MB = 1024**2
_FOR_THE_PLATFORM = 2048 * _MB
_FOR_A_RUN = 256 * _MB  # a runner and Pi, but not a large build
_FEWEST = 4
_REMOTE = 100  # those sandboxes take nothing from this machine
_CONTAINER_LIMITS = ("memory.max", "memory/memory.limit_in_bytes")


def per_host(providers: list[str]) -> int:
    is_remote = bool(providers) and not capabilities_of(providers[0]).is_local
    default = _REMOTE if is_remote else runs_that_fit(_memory())
    return environment.number("PULLSMITH_RUNS_PER_HOST", default)


def runs_that_fit(memory: int) -> int:
    return max((memory - _FOR_THE_PLATFORM) // _FOR_A_RUN, _FEWEST)


def per_workspace() -> dict[str, int]:
    """`10,acme=30` becomes `{"": 10, "acme": 30}`."""
    name, limits = "PULLSMITH_RUNS_PER_WORKSPACE", {}
    for item in environment.items(name):
        slug, _, count = (part.strip() for part in item.rpartition("="))
        if not count.isdecimal() or int(count) < 1:
            raise OperatorError(f"{name} must look like 10, or like 10,acme=30.")
        limits[slug] = int(count)
    return limits


def _memory() -> int:
    sizes = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path("/sys/fs/cgroup", limit).read_text()))
    return min(sizes)
