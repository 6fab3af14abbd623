"""Starts programs as the agent, in bubblewrap.

Each gets namespaces of its own over the same folders. So killing one ends all that it started,
and a snapshot still works after everything else was killed. Only a loopback may be shared.
"""

import asyncio
import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

from pullsmith_runner.failures import Failed
from pullsmith_runner.jail import layout, limits, search_path, shared_processes
from pullsmith_wire.protocol import JailSettings

_ERROR_BYTES = 4000
NO_LIMIT = 2**62

Sink = Callable[[bytes], object]


@dataclass(frozen=True)
class Result:
    status: int | None  # None: it ran out of time, or its output was too long
    output: bytes
    errors: str

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")

    @property
    def names(self) -> list[str]:
        """The output's records, of which each ends with a NUL."""
        return self.text.split("\0")[:-1]


class Jail:
    def __init__(self, settings: JailSettings) -> None:
        self.settings = settings
        layout.make_scratch_folders(settings["uid"])
        self.limiter = limits.choose(settings["limits"])
        self.variables: dict[str, str] = {}
        self.toolchains: list[str] = []  # the store's prefixes that those variables put to use
        self._processes: list[asyncio.subprocess.Process] = []

    @property
    def pids(self) -> list[int]:
        return [process.pid for process in self._processes if process.returncode is None]

    def set_variables(self, variables: Mapping[str, str]) -> None:
        """The run's own, for the agent and for the user's commands."""
        self.variables |= search_path.expanded(variables)

    def add_to_path(self, folders: Sequence[str]) -> None:
        path = self.variables.get("PATH") or layout.environment()["PATH"]
        self.variables["PATH"] = search_path.extend(path, folders)

    async def spawn(
        self,
        command: Sequence[str],
        *,
        variables: Mapping[str, str] | None = None,
        mounts: Sequence[str] = (),
        writable_base: bool = False,
        joining: Sequence[str] = (),
        **streams: Any,
    ) -> asyncio.subprocess.Process:
        """`joining` is a command that starts bubblewrap in a network, which it then keeps."""
        entering, namespaces = self._way_in(joining)
        options = layout.arguments(
            self.settings, writable_base=writable_base, namespaces=namespaces
        )
        options += [*mounts, *layout.sealing(self.settings)]
        for name, value in {**layout.environment(), **(variables or {})}.items():
            options += ["--setenv", name, value]
        if layout.shares_processes(self.settings):
            entering = [*entering, *shared_processes.enclosing()]
        program, *words = [*entering, find_bubblewrap()]
        options_end, our_end = os.pipe()
        with os.fdopen(our_end, "wb") as options_pipe:
            try:
                process = await asyncio.create_subprocess_exec(
                    program,
                    *words,
                    *("--args", str(options_end), "--", *self._limited(command)),
                    pass_fds=[options_end],
                    env={},  # whatever bubblewrap starts with can be read in /proc/1/environ
                    **as_user(self.settings["uid"]),
                    **streams,
                )
            finally:
                os.close(options_end)
            self.keep_track_of(process)
            # bubblewrap waits for its options, so it is confined before it starts anything.
            self.limiter.confine(process.pid)
            options_pipe.write(as_records(options))
        return process

    def _way_in(self, joining: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
        """What starts bubblewrap, and the options for the namespaces that it makes."""
        return joining, [*layout.OWN_USER, *(["--share-net"] if joining else [])]

    def _limited(self, command: Sequence[str]) -> Sequence[str]:
        return self.limiter.wrap(command)

    def exceeded_limit(self) -> str | None:
        return self.limiter.exceeded(self.pids)

    async def system_bytes(self) -> int:
        """What the agent has added outside its folders. Here it can add nothing."""
        return 0

    def keep_track_of(self, process: asyncio.subprocess.Process) -> None:
        self._processes = [*(p for p in self._processes if p.returncode is None), process]

    async def run(
        self,
        command: Sequence[str],
        *,
        seconds: float = 60,
        limit: int = 1024 * 1024,
        sink: Sink | None = None,
        **options: Any,
    ) -> Result:
        process = await self.spawn(command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, **options)
        return await finish(process, seconds=seconds, limit=limit, sink=sink)

    async def shell(
        self, command: str, sink: Sink, seconds: float | None = None, **options: Any
    ) -> Result:
        """Run a user's command in the checkout. Without `seconds`, only the deadline bounds it."""
        wrapped = [*layout.node_running("command.mjs"), command]
        options |= {"seconds": seconds or NO_LIMIT, "limit": NO_LIMIT}
        return await self.run(wrapped, variables=self.variables, sink=sink, **options)

    async def kill_all(self) -> None:
        await kill(self._processes)


async def kill(processes: Sequence[asyncio.subprocess.Process]) -> None:
    descendants = _kill(processes)
    # The kernel takes a moment to empty a namespace, and a snapshot must not race a writer.
    for _ in range(1000):
        if not any(map(limits.is_alive, descendants)):
            return
        await asyncio.sleep(0.001)


async def finish(
    process: asyncio.subprocess.Process,
    *,
    seconds: float = 60,
    limit: int = 1024 * 1024,
    sink: Sink | None = None,
) -> Result:
    """Let a command run to its end. Its output goes to `sink` if there is one."""
    assert process.stdout
    assert process.stderr
    output, status = bytearray(), None
    errors = asyncio.create_task(read_tail(process.stderr))
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                if await _copy(process.stdout, sink or output.extend, limit):
                    status = await process.wait()
    finally:
        _kill([process])
    await read_tail(process.stdout)
    return Result(status, bytes(output), await errors)


def find_bubblewrap() -> str:
    if found := shutil.which("bwrap"):
        return found
    raise Failed("sandbox_unavailable", "bubblewrap is not installed on the worker's machine.")


def as_records(words: Iterable[str]) -> bytes:
    """Each ends with a NUL, which no argument or path can hold."""
    return b"".join(os.fsencode(word) + b"\0" for word in words)


def as_user(uid: int | None) -> dict[str, Any]:
    """Started by root, bubblewrap would leave the agent some of root's powers."""
    return {} if uid is None else {"user": uid, "group": uid, "extra_groups": [], "cwd": Path("/")}


async def read_tail(reader: asyncio.StreamReader) -> str:
    tail = b""
    while piece := await reader.read(64 * 1024):
        tail = (tail + piece)[-_ERROR_BYTES:]
    return tail.decode(errors="replace").strip()


async def _copy(reader: asyncio.StreamReader, sink: Sink, limit: int) -> bool:
    """Return whether all of it fitted."""
    while piece := await reader.read(64 * 1024):
        sink(piece[:limit])
        if (limit := limit - len(piece)) < 0:
            return False
    return True


def _kill(processes: Sequence[asyncio.subprocess.Process]) -> list[int]:
    """A container does not die with its parent, and neither does a jail that is only starting."""
    descendants = limits.descendants(one.pid for one in processes if one.returncode is None)
    for pid in descendants:
        with suppress(ProcessLookupError):
            os.kill(pid, 9)
    return descendants
