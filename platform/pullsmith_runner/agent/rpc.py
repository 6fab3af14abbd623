"""Talks to Pi in RPC mode: one JSON object a line, in both directions."""

import asyncio
import itertools
import json
import socket
import subprocess
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from pullsmith_runner.failures import Failed
from pullsmith_runner.jail.bubblewrap import read_tail

Message = dict[str, Any]
Spawn = Callable[..., Awaitable[asyncio.subprocess.Process]]

# Longer lines repeat the whole conversation and are skipped.
_LONGEST_LINE = 16 * 1024 * 1024

# V8 is tuned for programs that compute. Pi mostly waits, and would spend a third of its processor
# time on optimising code that hardly runs again, and on collecting what it has only just loaded.
# New objects get little room, because few of them live long.
V8_OPTIONS = (
    *("--invocation-count-for-maglev=20000", "--invocation-count-for-maglev-osr=5000"),
    *("--invocation-count-for-turbofan=100000", "--invocation-count-for-osr=25000"),
    *("--no-wasm-tier-up", "--no-wasm-dynamic-tiering"),
    *("--initial-old-space-size=64", "--max-semi-space-size=2"),
)

_FLAGS = (
    *("--mode", "rpc", "--offline", "--no-session"),
    # Nothing of Pi's is ever loaded from the repository.
    *("--no-approve", "--no-extensions", "--no-skills", "--no-prompt-templates"),
    *("--no-themes", "--no-context-files"),
)


def command_line(pi_dir: str, extensions: str, *node_options: str) -> list[str]:
    program = f"{pi_dir}/node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js"
    # Without --disable-sigusr1, any of the agent's commands could open Node's debugger.
    node = [f"{pi_dir}/bin/node", "--disable-sigusr1", *V8_OPTIONS, *node_options]
    return [*node, program, *_FLAGS, "-e", f"{extensions}/extension.mjs"]


class _Started(NamedTuple):
    process: asyncio.subprocess.Process
    errors: asyncio.Task[str]


class Pi:
    """The agent's shell can reach Pi's memory, so what comes from here is not to be trusted."""

    def __init__(
        self,
        starting: asyncio.Task[_Started],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._starting, self._reader, self._writer = starting, reader, writer
        self._ids = itertools.count(1)

    @classmethod
    async def start(cls, spawn: Spawn) -> "Pi":
        pi = await cls.start_later(spawn)
        await pi._starting
        return pi

    @classmethod
    async def start_later(cls, spawn: Spawn) -> "Pi":
        """`spawn` may take its time. What is sent meanwhile waits for Pi."""
        # A socket, because the agent could open a pipe through /proc and forge events into it.
        ours, theirs = socket.socketpair()
        starting = asyncio.create_task(_start(spawn, theirs))
        return cls(starting, *await asyncio.open_connection(sock=ours, limit=_LONGEST_LINE))

    def send(self, kind: str, /, **fields: Any) -> None:
        self._writer.write(json.dumps({"type": kind, **fields}).encode() + b"\n")

    async def receive(self) -> Message:
        while True:
            try:
                line = await self._reader.readuntil(b"\n")
            except asyncio.LimitOverrunError as overrun:
                await self._reader.readexactly(overrun.consumed)
                continue
            except (EOFError, ConnectionError):
                raise await self._exit_failure() from None
            with suppress(ValueError, RecursionError):
                if isinstance(message := json.loads(line.decode(errors="replace")), dict):
                    return message

    async def ask(self, kind: str, /, **fields: Any) -> None:
        """Give a command while the agent is idle, and wait until Pi has taken it."""
        command_id = str(next(self._ids))
        self.send(kind, id=command_id, **fields)
        while (reply := await self.receive()).get("id") != command_id:
            if reply.get("type") == "extension_error":
                raise Failed("agent_setup", f"Pi's extension failed: {reply.get('error')}")
        if not reply.get("success"):
            raise Failed("agent_setup", f"Pi refused {kind}: {reply.get('error')}")

    async def quit(self) -> None:
        self._writer.close()
        await (await self._starting).process.wait()

    async def _exit_failure(self) -> Failed:
        started, errors, status = await self._starting, "", None
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                errors, status = await started.errors, await started.process.wait()
        return Failed("agent_crashed", f"Pi ended unexpectedly with status {status}. {errors}")


async def _start(spawn: Spawn, connection: socket.socket) -> _Started:
    with connection:
        process = await spawn(stdin=connection, stdout=connection, stderr=subprocess.PIPE)
    assert process.stderr
    return _Started(process, asyncio.create_task(read_tail(process.stderr)))
