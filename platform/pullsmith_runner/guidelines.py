"""Has the platform turn a repository's guidelines into text, since it can tell their encoding."""

import base64
from collections.abc import Iterable

from pullsmith_runner.net.gateway import Gateway
from pullsmith_wire.guidelines import FILES, MOST_BYTES


async def section_from(gateway: Gateway, contents: Iterable[bytes]) -> str:
    """`contents` follows the order of `FILES`, with no bytes for a file that is missing."""
    found = {
        name: base64.b64encode(content[:MOST_BYTES]).decode()
        for name, content in zip(FILES, contents, strict=False)
        if content
    }
    return (
        str((await gateway.call("POST", "/guidelines", {"files": found}))["text"]) if found else ""
    )
