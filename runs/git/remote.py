"""Git commands that talk to GitHub. They run detached, so that a slow one holds no worker."""

import hashlib
import os
import re
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pullsmith_wire.processes import detach, lock_if_free
from pullsmith_wire.text import shorten
from runs.failures import Failure, Outage, Pending, Setback
from runs.forges.github.client import Client, RateLimited, Refused
from runs.forges.github.transport import THROTTLED, UNNAMED_DELAY, untrusted_certificate
from runs.git.mirror import Mirror
from runs.models import Run
from runs.trace.events import record

_PATIENCE_SECONDS = 2

# The status is renamed into place, so that it is never read half written.
_SCRIPT = (
    'at=$1; shift; echo $$ > "$at.pid"; git "$@" > "$at.out" 2> "$at.log"; '
    'echo $? > "$at.tmp"; mv "$at.tmp" "$at.status"'
)

_BUSY = re.compile(r"(?:error:|HTTP) (?:429|503)")
_DOWN = re.compile(r"(?:error:|HTTP) (?:408|5\d\d)")
_UNKNOWN_TOKEN = re.compile(r"Authentication failed|could not read Username|error: 401")
_DENIED = re.compile(rf"{_UNKNOWN_TOKEN.pattern}|(?:error:|HTTP) 40[34]|not found")
_MISSING = re.compile(r"couldn't find remote ref|not our ref|unadvertised object")
_REFUSED = re.compile(r"(?:error:|HTTP) (?:30\d|413|451)|pack exceeds maximum")
_UNTRUSTED = re.compile(r"certificate (?:verification failed|problem)")


class Result(NamedTuple):
    succeeded: bool
    output: str
    said: str  # without the lines that only show progress


class Command:
    """Its state is in files, where a repeat of the step finds it. `name` tells it from others."""

    def __init__(self, run: Run, mirror: Mirror, name: str) -> None:
        self._run, self._mirror = run, mirror
        self._stem = mirror.path / f"git-{run.pk}-{short_hash(name)}"

    @property
    def is_begun(self) -> bool:
        return self._file("log").exists()

    def result(self, arguments: Sequence[str], *, lock: Path | None = None) -> Result:
        """Start it unless it runs, and raise Pending until it has ended.

        Of the commands that share a `lock`, one runs at a time. Most end within moments, so the
        first call waits a little. Later calls only look.
        """
        give_up = time.monotonic() + (0 if self.is_begun else _PATIENCE_SECONDS)
        self._file("log").touch()
        while not self._file("status").exists():
            self._start_if_free(arguments, lock or self._file("lock"))
            if time.monotonic() > give_up:
                self._show_progress(arguments[0])
                raise Pending
            time.sleep(0.005)
        said = "\n".join(line for line in self._lines() if "% (" not in line)
        return Result(self._read("status").strip() == "0", self._read("out"), said)

    def forget(self) -> None:
        """Until this is called, `result` stays the same."""
        for suffix in ("status", "log", "out", "pid", "lock"):
            self._file(suffix).unlink(missing_ok=True)

    def kill(self) -> bool:
        """Return whether it was running. Its own lock proves that the pid is still its own."""
        with lock_if_free(self._file("lock")) as lock, suppress(OSError, ValueError):
            if lock is None:
                os.killpg(int(self._read("pid")), signal.SIGKILL)
        return lock is None

    def _start_if_free(self, arguments: Sequence[str], lock_file: Path) -> None:
        with lock_if_free(lock_file) as lock:
            if lock is None or self._file("status").exists():
                return
            detach(
                ["sh", "-c", _SCRIPT, "git", str(self._stem), *arguments],
                cwd=self._mirror.path,
                env=self._mirror.environment(online=True),
                pass_fds=[lock],
            )

    def _show_progress(self, verb: str) -> None:
        text = "".join(self._lines()[-1:]) or f"Waiting for git {verb}."
        latest = self._run.events.filter(type="progress").last()
        if not self._run.is_ending and (latest is None or latest.data["text"] != text):
            record(self._run, "progress", text=text)

    def _lines(self) -> list[str]:
        return [line.strip() for line in self._read("log").splitlines() if line.strip()]

    def _read(self, suffix: str) -> str:
        return self._file(suffix).read_text(errors="replace")

    def _file(self, suffix: str) -> Path:
        return self._stem.with_suffix(f".{suffix}")


def read(run: Run, mirror: Mirror, *arguments: str, lock: Path | None = None) -> str:
    """The output of a command that changes nothing at GitHub."""
    command = Command(run, mirror, " ".join(arguments))
    result = command.result(arguments, lock=lock)
    command.forget()
    if not result.succeeded:
        raise transport_failure(mirror, result.said, "git-upload-pack")
    return result.output


def transport_failure(mirror: Mirror, said: str, service: str) -> Failure:
    said = shorten(" ".join(said.split()), 1000)
    if _BUSY.search(said) or THROTTLED.search(said):
        return _with_named_delay(mirror, said, service)
    lasting = None if _DOWN.search(said) else _other_failure(mirror, said)
    return lasting or _unreachable(said)


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _with_named_delay(mirror: Mirror, said: str, service: str) -> Failure:
    """Git does not show Retry-After, so its first request is made once more."""
    try:
        with suppress(Refused):
            Client(mirror.access).ask_git(mirror.repository, service)
    except Outage as outage:
        return outage
    return _unreachable(said) if _DOWN.search(said) else RateLimited(UNNAMED_DELAY)


def _other_failure(mirror: Mirror, said: str) -> Failure | None:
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
    if _REFUSED.search(said):
        return Failure("github_refused", f"GitHub refused git's request: {said}")
    if "No space left" in said:
        return Failure("disk_full", "The worker's disk is full. Free some space on it.")
    return untrusted_certificate(said) if _UNTRUSTED.search(said) else None


def _unreachable(said: str) -> Outage:
    return Outage("git_unreachable", f"git could not talk to GitHub: {said.rstrip('.')}.")
