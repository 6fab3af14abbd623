"""The patch as people download it. The agent may have written a secret variable into a file."""

import tempfile
from typing import IO

from workspaces.redaction import Redactor

_LONGEST_PIECE = 4 * 1024 * 1024


def without_secrets(patch: IO[bytes], redactor: Redactor) -> IO[bytes]:
    """Only added lines change, and no line comes or goes, so that the patch still applies."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    is_added, begins_line = False, True
    with patch:
        while piece := patch.readline(_LONGEST_PIECE):
            if begins_line:
                is_added = piece.startswith(b"+") and not piece.startswith((b"+++ b/", b'+++ "b/'))
            copy.write(_redacted(piece, redactor) if is_added else piece)
            begins_line = piece.endswith(b"\n")
    copy.seek(0)
    return copy


def _redacted(piece: bytes, redactor: Redactor) -> bytes:
    """The first byte, which is the sign, and the line's end stay as they are."""
    text = piece[1:].decode(errors="surrogateescape")
    redacted = redactor.redact(text).encode(errors="surrogateescape")
    lost_its_end = piece.endswith(b"\n") and not redacted.endswith(b"\n")
    return piece[:1] + redacted + b"\n" * lost_its_end
