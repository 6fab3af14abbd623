"""A program: a PDF on standard input, and the text of its pages or a problem as JSON on output.

A PDF can take minutes and gigabytes to read, which the web process cannot spare.
"""

import io
import json
import resource
import sys
from contextlib import suppress

import pypdf

_MOST_MEMORY = 2 * 1024**3


def read(data: bytes) -> dict[str, object]:
    try:
        return {"pages": [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages]}
    except pypdf.errors.FileNotDecryptedError:
        return {"problem": "This PDF has a password. Save a copy without one."}


if __name__ == "__main__":
    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    json.dump(read(sys.stdin.buffer.read()), sys.stdout)
