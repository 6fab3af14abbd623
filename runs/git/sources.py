"""Packs a commit and its history as a tar, indexed so that a sandbox can use it as it is."""

import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runs.git.mirror import Mirror


@contextmanager
def source_archive(mirror: Mirror, sha: str) -> Iterator[Path]:
    """The latest is kept, since most runs start from the same head as the one before."""
    kept = mirror.path / f"source-{sha}.tar"
    with mirror.scratch() as folder:
        ours = folder / "source.tar"  # a link of our own, which no other worker removes
        try:
            ours.hardlink_to(kept)
        except FileNotFoundError:
            _pack(mirror, sha, ours)
            _keep(ours, kept)
        yield ours


def _pack(mirror: Mirror, sha: str, target: Path) -> None:
    options = ("--revs", "--quiet", "--delta-base-offset", "--window=0")
    mirror.git("pack-objects", *options, str(target.with_name("pack")), stdin=f"{sha}\n".encode())
    with tarfile.open(target, "w") as archive:
        for file in target.parent.glob("pack-*"):
            archive.add(file, file.name)


def _keep(archive: Path, kept: Path) -> None:
    for earlier in kept.parent.glob("source-*.tar"):
        earlier.unlink(missing_ok=True)
    link = archive.with_name("link")
    link.hardlink_to(archive)
    link.replace(kept)
