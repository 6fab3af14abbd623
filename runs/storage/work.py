"""The stored patch of a run's work."""

import hashlib
import shutil
import tempfile
from typing import IO

from runs.failures import Failure
from runs.models import Work


def open_patch(work: Work) -> IO[bytes]:
    """A private copy that matches the digest, so that a damaged patch never passes for whole."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    with work.patch.storage.open(work.patch.name or "") as stored:
        shutil.copyfileobj(stored, copy)
    copy.seek(0)
    if hashlib.file_digest(copy, "sha256").hexdigest() != work.digest:
        copy.close()
        raise Failure("work_damaged", "The stored patch is damaged. Restore it from a backup.")
    copy.seek(0)
    return copy
