"""The scripts that run in the jail, with none of the agent's programs or git settings."""

import asyncio
import subprocess
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import IO, Any

from pullsmith_runner.jail import layout
from pullsmith_runner.jail.bubblewrap import Jail, Result, as_records, finish
from pullsmith_wire.protocol import Checkout

GIT_SECONDS = 900
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
LISTING_BYTES = 256 * 1024 * 1024  # enough for the names of two million files

SCRIPT_VARIABLES = {"PATH": SYSTEM_PATH, "HOME": "/nonexistent"}
_PIECE = 256 * 1024


async def run_script(
    jail: Jail,
    name: str,
    *arguments: str,
    stdin: IO[bytes] | None = None,
    writable_base: bool = False,
    mounts: Sequence[str] = (),
    **bounds: Any,
) -> Result:
    shell = await _start(jail, name, *arguments, writable_base=writable_base, mounts=mounts)
    return await _feed_and_finish(shell, stdin, **bounds)


class Standby:
    """Runs scripts that may write /base. The jail for one of them can be made ahead of need."""

    def __init__(self, jail: Jail) -> None:
        self._jail = jail
        self._shell: asyncio.subprocess.Process | None = None

    async def get_ready(self) -> None:
        self._shell = await _start(self._jail, "standby", writable_base=True)

    async def run(self, name: str, *arguments: str, stdin: IO[bytes], **bounds: Any) -> Result:
        shell, self._shell = self._shell, None
        if shell is None or shell.returncode is not None:
            shell = await _start(self._jail, name, *arguments, writable_base=True)
        else:
            assert shell.stdin
            words = [str(1 + len(arguments)), _path_of(name), *arguments]
            shell.stdin.write(as_records(words))
        return await _feed_and_finish(shell, stdin, **bounds)


def checkout_arguments(checkout: Checkout) -> list[str]:
    names = [checkout["sha"], checkout["branch"], checkout["author_name"], checkout["author_email"]]
    return [*names, checkout["upstream"]]


def _path_of(name: str) -> str:
    return f"{layout.JAIL_SUPPORT}/{name}.sh"


async def _start(
    jail: Jail, name: str, *arguments: str, writable_base: bool, mounts: Sequence[str] = ()
) -> asyncio.subprocess.Process:
    streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return await jail.spawn(
        ["/bin/bash", _path_of(name), *arguments],
        variables=SCRIPT_VARIABLES,
        mounts=[*layout.agents_tmp_at("/agent-tmp"), *mounts],
        writable_base=writable_base,
        **streams,
    )


async def _feed_and_finish(
    shell: asyncio.subprocess.Process, stdin: IO[bytes] | None, **bounds: Any
) -> Result:
    feeding = asyncio.create_task(_feed(shell, stdin))
    try:
        return await finish(shell, **bounds)
    finally:
        feeding.cancel()


async def _feed(shell: asyncio.subprocess.Process, stdin: IO[bytes] | None) -> None:
    """The input goes through a pipe, since the jail could reopen a file of ours for writing."""
    assert shell.stdin
    with closing(shell.stdin), suppress(ConnectionError):  # the script's status says what is wrong
        while stdin and (piece := stdin.read(_PIECE)):
            shell.stdin.write(piece)
            await shell.stdin.drain()
