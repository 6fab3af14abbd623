"""Runners start from a copy of their code, so that an upgrade changes none that is running."""

import hashlib
import os
import shutil
from pathlib import Path

from pullsmith.install import home, runtime

VARIABLE = "PULLSMITH_RUNNER_DIR"

_PACKAGES = ("pullsmith_runner", "pullsmith_wire")
_LEFT_OUT = ("__pycache__", "node_modules")


def pin(source: Path = home.PACKAGE.parent) -> Path:
    """Make the copy if it is missing, and name it to the processes that start from here on."""
    shipped = _files_of(source)
    digest = hashlib.sha256()
    for file in shipped:
        digest.update(f"{file}\0".encode() + hashlib.sha256((source / file).read_bytes()).digest())

    def copy(draft: Path) -> None:
        for file in shipped:
            (draft / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / file, draft / file)

    target = home.runtime_dir() / f"runner-{digest.hexdigest()[:12]}"
    runtime.install_once(target, copy)
    os.environ[VARIABLE] = str(target)
    return target


def _files_of(source: Path) -> list[Path]:
    found = (path for package in _PACKAGES for path in (source / package).rglob("*"))
    relative = (path.relative_to(source) for path in found if path.is_file())
    return sorted(path for path in relative if set(path.parts).isdisjoint(_LEFT_OUT))
