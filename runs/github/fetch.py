"""Fetches into a mirror. A fetch runs detached, one at a time, so a long one holds no worker."""

import hashlib
import re
import time
from contextlib import suppress
from pathlib import Path

from pullsmith_wire.processes import detach, lock_if_free
from runs.failures import Failure, Pending, Setback
from runs.github.mirror import Mirror
from runs.models import Run
from runs.trace import record

_PATIENCE_SECONDS = 3

# The status is renamed into place, so that it is never read half written.
_SCRIPT = 'at=$1; shift; git "$@" 2> "$at.log"; echo $? > "$at.tmp"; mv "$at.tmp" "$at.status"'

_UNKNOWN_TOKEN = re.compile(r"Authentication failed|could not read Username|error: 401")
_DENIED = re.compile(rf"{_UNKNOWN_TOKEN.pattern}|error: 40[34]|not found")
_MISSING = re.compile(r"couldn't find remote ref|not our ref|unadvertised object")


def fetch(run: Run, mirror: Mirror, *sources: str) -> list[str]:
    """Return the commit of each ref or sha. Raises Pending while the fetch goes on."""
    targets = list(map(_target, sources))
    refspecs = [f"+{source}:{target}" for source, target in zip(sources, targets, strict=True)]
    stem = mirror.path / f"fetch-{run.pk}-{_hash(' '.join(sources))}"
    status, log = stem.with_suffix(".status"), stem.with_suffix(".log")
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while not status.exists():
        _start_if_free(mirror, stem, refspecs)
        if time.monotonic() > give_up:
            record(run, "progress", text=_last_line(log) or "Waiting for another run's fetch.")
            raise Pending
        time.sleep(0.005)
    succeeded, said = status.read_text().strip() == "0", _without_progress(log)
    status.unlink()
    log.unlink()
    if not succeeded:
        raise transport_failure(mirror, said)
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


def transport_failure(mirror: Mirror, said: str) -> Failure:
    if _MISSING.search(said):
        return Failure("branch_not_found", f"GitHub no longer has what the run needs: {said}")
    if _UNKNOWN_TOKEN.search(said) and mirror.access.renew():
        return Setback("github_unauthorized", "GitHub no longer accepts the App's token.")
    if _DENIED.search(said):
        return Failure(
            "github_forbidden",
            f"git was denied access to {mirror.repository}. Check that the token is valid and "
            f"may read and write its Contents. git said: {said}",
        )
    if "No space left" in said:
        return Failure("disk_full", "The worker's disk is full. Free some space on it.")
    return Setback("git_unreachable", f"git could not talk to GitHub: {said}")


def _start_if_free(mirror: Mirror, stem: Path, refspecs: list[str]) -> None:
    with lock_if_free(mirror.path / "fetch.lock") as lock:
        if lock is None or stem.with_suffix(".status").exists():
            return
        for left_by_a_killed_fetch in mirror.path.glob("refs/cache/*.lock"):
            left_by_a_killed_fetch.unlink()
        fetching = ["fetch", "--progress", "--no-tags", "--no-write-fetch-head", mirror.url]
        detach(
            ["sh", "-c", _SCRIPT, "fetch", str(stem), *fetching, *refspecs],
            cwd=mirror.path,
            env=mirror.environment(online=True),
            pass_fds=[lock],
        )


def _lines(log: Path) -> list[str]:
    text = log.read_text(errors="replace") if log.exists() else ""
    return [line.strip() for line in text.splitlines() if line.strip()]


def _last_line(log: Path) -> str:
    return "".join(_lines(log)[-1:])


def _without_progress(log: Path) -> str:
    return " ".join(line for line in _lines(log) if "% (" not in line)


def _target(source: str) -> str:
    # Hashed, because the branches `a` and `a/b` can follow one another but cannot coexist.
    return f"refs/cache/{_hash(source)}"


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
