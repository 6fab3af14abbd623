"""Fetches into a mirror, one fetch at a time."""

from contextlib import suppress

from pullsmith_wire.processes import lock_if_free
from runs.git import remote
from runs.git.mirror import Mirror
from runs.models import Run

_LOCK = "fetch.lock"


def fetch(run: Run, mirror: Mirror, *sources: str) -> list[str]:
    """Return the commit of each ref or sha. Raises Pending while the fetch goes on."""
    targets = list(map(_target, sources))
    refspecs = [f"+{source}:{target}" for source, target in zip(sources, targets, strict=True)]
    _unlock_refs(mirror)
    options = ("--progress", "--no-tags", "--no-write-fetch-head")
    remote.read(run, mirror, "fetch", *options, mirror.url, *refspecs, lock=mirror.path / _LOCK)
    return mirror.text("rev-parse", *targets).split()


def fetch_unless_at(run: Run, mirror: Mirror, source: str, sha: str) -> str:
    """`sha` is where GitHub has just told this run's own credential that the ref is, if it has."""
    with suppress(OSError):  # a ref that git has packed away is simply fetched
        if sha and (mirror.path / _target(source)).read_text().strip() == sha:
            return sha
    return fetch(run, mirror, source)[0]


def require_commit(run: Run, mirror: Mirror, sha: str) -> None:
    """A run may have moved to a host whose mirror has never seen its commit."""
    if not mirror.has(sha):
        fetch(run, mirror, sha)


def _unlock_refs(mirror: Mirror) -> None:
    with lock_if_free(mirror.path / _LOCK) as lock:
        if lock is not None:
            for left_by_a_killed_fetch in mirror.path.glob("refs/cache/*.lock"):
                left_by_a_killed_fetch.unlink()


def _target(source: str) -> str:
    # Hashed, because the branches `a` and `a/b` can follow one another but cannot coexist.
    return f"refs/cache/{remote.short_hash(source)}"
