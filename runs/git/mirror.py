"""A host's bare copy of a repository. It is only a cache: any host can build it again."""

import base64
import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings

from pullsmith_wire.processes import bare_environment
from runs.failures import Failure
from runs.forges.github.access import access_of
from runs.forges.github.transport import web_url
from runs.models import Run

_SECONDS = 600
_CONFIGURATION = {
    "core.hooksPath": "/dev/null",
    "core.quotePath": "false",
    "gc.autoDetach": "false",  # so that it happens under the fetch's lock
    "http.followRedirects": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "120",
}


class GitFailed(Failure):
    def __init__(self, command: str, said: str) -> None:
        super().__init__("git_failed", f"git {command} failed: {said}")
        self.said = said


class Mirror:
    def __init__(self, run: Run) -> None:
        self.access = access_of(run)
        self.repository = run.progress.repository
        self.url, self.path = _url_of(run), path_of(run)
        if not self.path.exists():
            self._create()
        os.utime(self.path)  # the clean-up removes those that have long been unused

    def environment(self, *, online: bool = False) -> dict[str, str]:
        configuration = dict(_CONFIGURATION)
        if online:
            # Not in the URL or the arguments, which every user of the machine can read.
            login = base64.b64encode(f"x-access-token:{self.access.token()}".encode()).decode()
            configuration["http.extraHeader"] = f"Authorization: Basic {login}"
        return {**git_environment(configuration), "GIT_DIR": str(self.path)}

    def git(
        self,
        *arguments: str,
        stdin: bytes = b"",
        variables: Mapping[str, str] | None = None,
    ) -> bytes:
        try:
            done = subprocess.run(
                ["git", *arguments],
                input=stdin,
                capture_output=True,
                cwd=self.path,
                env={**self.environment(), **(variables or {})},
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GitFailed(arguments[0], f"timed out after {_SECONDS} s") from None
        if done.returncode != 0:
            raise GitFailed(
                arguments[0], (done.stderr + done.stdout).decode(errors="replace").strip()
            )
        return done.stdout

    def text(self, *arguments: str) -> str:
        return self.git(*arguments).decode(errors="replace").strip()

    def succeeds(self, *arguments: str) -> bool:
        try:
            self.git(*arguments)
        except GitFailed:
            return False
        return True

    def has(self, sha: str) -> bool:
        return self.succeeds("cat-file", "-e", f"{sha}^{{commit}}")

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.path, prefix="scratch-") as folder:
            yield Path(folder)

    def _create(self) -> None:
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        fresh = tempfile.mkdtemp(dir=self.path.parent)
        command = ["git", "init", "--quiet", "--bare", "--template=", fresh]
        subprocess.run(command, env=git_environment({}), check=True)
        with suppress(OSError):  # another worker was quicker
            Path(fresh).rename(self.path)
        shutil.rmtree(fresh, ignore_errors=True)


def root() -> Path:
    return Path(settings.DATA_DIR, "mirrors")


def path_of(run: Run) -> Path:
    # One for each workspace, so that none can read what another's token fetched.
    name = hashlib.sha256(_url_of(run).lower().encode()).hexdigest()[:24]
    return root() / f"{run.workspace_id}-{name}.git"


def _url_of(run: Run) -> str:
    return f"{web_url()}/{run.progress.repository}.git"


def git_environment(configuration: Mapping[str, str]) -> dict[str, str]:
    """Nothing of the operator's own git set-up, and never a prompt."""
    variables = bare_environment()
    if "SSL_CERT_FILE" in variables:
        variables.setdefault("GIT_SSL_CAINFO", variables["SSL_CERT_FILE"])
    for number, (key, value) in enumerate(configuration.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables | {
        "GIT_CONFIG_COUNT": str(len(configuration)),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CONFIG_GLOBAL": "/dev/null",
        "GIT_TERMINAL_PROMPT": "0",
        "LC_ALL": "C",
    }
