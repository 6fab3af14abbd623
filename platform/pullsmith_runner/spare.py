"""A runner that was started ahead of need, and has no token yet."""

import asyncio
import sys

from pullsmith_runner.agent.rpc import Pi

# The platform sends a blank line every few seconds. Without those it has gone, and so do we.
_SILENT_SECONDS = 30


async def wait_for_token(pi: Pi) -> str | None:
    pi.send("prompt", message="/pullsmith-warm-up")
    lines = asyncio.StreamReader()
    pipe, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(lines), sys.stdin
    )
    try:
        while not (token := (await asyncio.wait_for(lines.readline(), _SILENT_SECONDS)).strip()):
            pass
    except TimeoutError:
        return None
    finally:
        pipe.close()
    return token.decode()
