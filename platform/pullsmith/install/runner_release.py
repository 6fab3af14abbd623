"""Runners start from a copy of their code, so that an upgrade changes none that is running."""

import hashlib
import os
import shutil
from pathlib import Path

import h11

from pullsmith.install import home, runtime

VARIABLE = "PULLSMITH_RUNNER_DIR"

_PACKAGES = ("pullsmith_runner", "pullsmith_wire")
_LEFT_OUT = ("__pycache__", "node_modules")


def pin(source: Path = home.PACKAGE.parent) -> Path:
    """Make the copy if it is missing, and name it to the processes that start from here on."""
    shipped = _files_of(*(source / package for package in _PACKAGES), Path(h11.__file__).parent)
    digest = hashlib.sha256()
    for name, file in shipped:
        digest.update(f"{name}\0".encode() + hashlib.sha256(file.read_bytes()).digest())

    def copy(draft: Path) -> None:
        for name, file in shipped:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, draft / name)

    target = home.runtime_dir() / f"runner-{digest.hexdigest()[:12]}"
    runtime.install_once(target, copy)
    os.environ[VARIABLE] = str(target)
    return target


def _files_of(*packages: Path) -> list[tuple[Path, Path]]:
    """Each file's name in the copy, and where it is now."""
    found = ((path.relative_to(one.parent), path) for one in packages for path in one.rglob("*"))
    files = ((name, path) for name, path in found if path.is_file())
    return sorted((name, path) for name, path in files if set(name.parts).isdisjoint(_LEFT_OUT))
