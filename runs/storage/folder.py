"""Stored files in a folder."""

import os
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage


class Folder(FileSystemStorage):
    """A file is on the disk before a row can name it, so a power cut leaves no row without one."""

    def save(self, name: str | None, content: Any, max_length: int | None = None) -> str:
        name = super().save(name, content, max_length)
        file = Path(self.path(name))
        for path in (file, file.parent, file.parent.parent):  # its folder may be new too
            _sync(path)
        return name


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
