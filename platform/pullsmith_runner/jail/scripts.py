"""Runs the kit's scripts in the jail, with none of the agent's programs or git settings.

Building a jail takes longer than most scripts do. So a shell can be started in one ahead of need,
and be told its script later. The agent cannot see it, since it has namespaces of its own.
"""

import asyncio
import os
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import IO, Any

from pullsmith_runner.jail import layout
from pullsmith_runner.jail.bubblewrap import Jail, Result, finish
from pullsmith_wire.protocol import Checkout

GIT_SECONDS = 900
LISTING_BYTES = 256 * 1024 * 1024  # enough for the names of two million files

_SHELL = ["/bin/bash", f"{layout.JAIL_KIT}/standby.sh"]
_VARIABLES = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/nonexistent"}
_PIECE = 256 * 1024


class Scripts:
    def __init__(self, jail: Jail) -> None:
        self._jail = jail
        self._standing_by: dict[bool, list[asyncio.subprocess.Process]] = defaultdict(list)

    async def stand_by(self, *, writable_base: bool = False) -> None:
        shell = await self._start_shell(writable_base)
        self._jail.release(shell)  # or killing the agent would take the last snapshot's shell too
        self._standing_by[writable_base].append(shell)

    async def run(
        self,
        name: str,
        *arguments: str,
        stdin: IO[bytes] | None = None,
        writable_base: bool = False,
        mounts: Sequence[str] = (),
        **bounds: Any,
    ) -> Result:
        waiting = None if mounts else self._waiting_shell(writable_base)
        shell = waiting or await self._start_shell(writable_base, mounts)
        words = [str(len(arguments) + 1), f"{layout.JAIL_KIT}/{name}.sh", *arguments]
        feeding = asyncio.create_task(_feed(shell, words, stdin))
        try:
            return await finish(shell, **bounds)
        finally:
            feeding.cancel()

    def _waiting_shell(self, writable_base: bool) -> asyncio.subprocess.Process | None:
        shells = self._standing_by[writable_base]
        while shells:
            if (shell := shells.pop(0)).returncode is None:
                self._jail.track(shell)
                return shell
        return None

    async def _start_shell(
        self, writable_base: bool, mounts: Sequence[str] = ()
    ) -> asyncio.subprocess.Process:
        streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        mounts = [*layout.agents_tmp_at("/agent-tmp"), *mounts]
        return await self._jail.spawn(
            _SHELL, variables=_VARIABLES, mounts=mounts, writable_base=writable_base, **streams
        )


def checkout_arguments(checkout: Checkout) -> list[str]:
    names = [checkout["sha"], checkout["branch"], checkout["author_name"], checkout["author_email"]]
    return [*names, *(word for pair in checkout["refs"].items() for word in pair)]


async def _feed(
    shell: asyncio.subprocess.Process, words: list[str], stdin: IO[bytes] | None
) -> None:
    assert shell.stdin
    with closing(shell.stdin), suppress(ConnectionError):  # the script's status says what is wrong
        shell.stdin.write(b"".join(os.fsencode(word) + b"\0" for word in words))
        while stdin and (piece := stdin.read(_PIECE)):
            shell.stdin.write(piece)
            await shell.stdin.drain()
