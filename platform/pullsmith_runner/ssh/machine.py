"""Runs scripts on the other machine. Each dies with its channel, and so with the connection."""

import asyncio
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

import asyncssh

from pullsmith_runner.failures import Failed
from pullsmith_runner.jail.bubblewrap import Result, Sink

# Without comments, because the other machine reads each script one byte at a time.
_SCRIPTS = {
    path.stem: re.sub(r"(?m)^ *(#.*\n|\n)?", "", path.read_text())
    for path in Path(__file__).with_name("scripts").glob("*.sh")
}

# The login shell may be fish or csh, which quote in their own ways. It only ever sees this line.
# The script is the first line of the input, and `read` leaves the rest for the script itself.
_BOOTSTRAP = """exec sh -c 'IFS= read -r line && eval "$(printf %b "$line")"'"""

# A login script may print things. The script's own output starts after this.
_START = b"\0pullsmith\0"

_NO_COMMANDS = "That machine ran no command for this user, who needs a login shell."

_CHANNELS = 6  # sshd allows ten
_QUIET_SECONDS = 0.25


class Facts(TypedDict):
    root: str  # the repository, with all links resolved
    home: str
    git_dirs: list[str]
    confinement: str  # bwrap, sandbox-exec or none


def connection_lost() -> Failed:
    return Failed("ssh_connection_lost", "The SSH connection dropped. Files are as they were left.")


class Machine:
    def __init__(self, connection: asyncssh.SSHClientConnection) -> None:
        self.connection = connection
        self._channels = asyncio.Semaphore(_CHANNELS)

    async def probe(self, repo_path: str) -> Facts:
        result = await self.run(script("probe", repo_path))
        if result.status != 0:
            raise Failed("repo_path", f"repoPath: {result.errors or _NO_COMMANDS}")
        root, home, confinement, *git_dirs = result.text.split("\0")[:-1]
        return Facts(root=root, home=home, git_dirs=git_dirs, confinement=confinement)

    async def run(
        self,
        command: Sequence[str],
        *,
        stdin: bytes | None = None,
        sink: Sink | None = None,
        limit: float = 1024 * 1024,
        seconds: float | None = 60,
        exports: str = "",
    ) -> Result:
        """Without `stdin`, the command is killed when this call ends in any way.

        `exports` travel in the environment, because every user of the machine can read arguments.
        """
        launcher = _SCRIPTS["until-hangup"] if stdin is None else 'exec "$@"'
        line = _as_one_line(command, f"export PULLSMITH_EXPORTS={shlex.quote(exports)}\n{launcher}")
        output = bytearray()
        try:
            async with self._channels:
                process = await self.connection.create_process(_BOOTSTRAP, encoding=None)
                try:
                    with suppress(BrokenPipeError):  # it has ended, and its status says why
                        process.stdin.write(line + (stdin or b""))
                        if stdin is not None:
                            process.stdin.write_eof()
                    status, errors = await _collect(process, sink or output.extend, limit, seconds)
                finally:
                    process.close()
        except (OSError, asyncssh.Error) as error:
            raise connection_lost() from error
        if self.connection.is_closed():
            raise connection_lost()
        return Result(status, bytes(output), errors)


def script(name: str, *arguments: str) -> list[str]:
    return ["sh", "-c", _SCRIPTS[name], name, *arguments]


def _as_one_line(command: Sequence[str], launcher: str) -> bytes:
    text = f"set -- {shlex.join(command)}\nprintf '\\0pullsmith\\0'\n{launcher}"
    return text.replace("\\", "\\\\").replace("\n", "\\n").encode(errors="replace") + b"\n"


async def _collect(
    process: "asyncssh.SSHClientProcess[bytes]", sink: Sink, limit: float, seconds: float | None
) -> tuple[int | None, str]:
    errors = bytearray()

    async def keep_errors() -> None:
        while piece := await process.stderr.read(65536):
            errors[:] = (errors + piece)[-4000:]

    reading_errors, status = asyncio.create_task(keep_errors()), None
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                status = await _copy(process, sink, limit)
    finally:
        reading_errors.cancel()
        await asyncio.gather(reading_errors, return_exceptions=True)
    return status, errors.decode(errors="replace").strip()


async def _copy(
    process: "asyncssh.SSHClientProcess[bytes]", sink: Sink, limit: float
) -> int | None:
    try:
        await process.stdout.readuntil(_START)
    except asyncio.IncompleteReadError:
        return 255
    while True:
        try:
            piece = await asyncio.wait_for(process.stdout.read(65536), _QUIET_SECONDS)
        except TimeoutError:
            # It has ended, and a job that it left in the background holds the output open.
            if process.returncode is not None:
                return process.returncode
            continue
        if not piece:
            await process.wait_closed()
            return 255 if process.returncode is None else process.returncode
        if (limit := limit - len(piece)) < 0:
            return None
        sink(piece)
