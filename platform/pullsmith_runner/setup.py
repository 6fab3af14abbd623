"""Gets the project's dependencies in place: they are there already, or cached, or installed."""

import logging
from contextlib import suppress

from pullsmith_runner import layout
from pullsmith_runner.commands import run_command
from pullsmith_runner.failures import Failed
from pullsmith_runner.gateway import Gateway
from pullsmith_runner.jail import Jail
from pullsmith_runner.journal import Journal
from pullsmith_runner.scripts import Scripts
from pullsmith_wire.protocol import MAX_CACHE_BYTES, Setup
from pullsmith_wire.text import shorten

logger = logging.getLogger(__name__)

_ARCHIVE = layout.PRIVATE / "cache.tar"
_TAR_SECONDS = 900

# A cache's note. A setup may also write files that git tracks or would track. Those cannot be
# cached across commits, so such a setup runs every time, on top of what it installed before.
_COMPLETE, _RUN_AGAIN = "complete", "run-again"


class Installer:
    def __init__(
        self, jail: Jail, scripts: Scripts, gateway: Gateway, journal: Journal, setup: Setup
    ) -> None:
        self._jail, self._gateway, self._journal, self._setup = jail, gateway, journal, setup
        self._scripts = scripts
        self._has_archive = False

    async def install(self, sha: str) -> None:
        # A sandbox that has seen an agent must never feed the cache.
        is_new = not layout.INSTALLED.exists()
        installed = None if is_new else layout.INSTALLED.read_text()
        if installed == self._setup["key"]:
            self._journal.write("setup", source="sandbox")
            return
        layout.INSTALLED.write_text("")
        note = await self._restore() if is_new and self._setup["is_cached"] else None
        is_complete = note == _COMPLETE
        if not is_complete:
            await self._run()
            is_complete = not await self._note_its_changes(sha)
            if is_new and note is None and self._setup["may_cache"]:
                await self._pack(is_complete)
        layout.INSTALLED.write_text(self._setup["key"] if is_complete else "")

    async def upload(self) -> None:
        """This can go on while the agent works, because the archive is out of its reach."""
        if self._has_archive:
            with suppress(Failed):
                await self._gateway.call("PUT", "/cache", _ARCHIVE, patience=600)
            _ARCHIVE.unlink()

    async def _run(self) -> None:
        status, output = await run_command(
            self._jail.shell, self._journal, "setup", self._setup["command"]
        )
        if status != 0:
            message = f"setupCommand ended with status {status}:\n{shorten(output, 8000)}"
            raise Failed("setup_failed", message)

    async def _note_its_changes(self, sha: str) -> bool:
        result = await self._scripts.run("snapshot", sha, "--by-setup", writable_base=True)
        return result.status != 0 or bool(result.output)

    async def _restore(self) -> str | None:
        """Return the cache's note. A cache that fails only costs time."""
        try:
            await self._gateway.download("/cache/archive", _ARCHIVE)
        except Failed as failure:
            logger.warning("No cache after all: %s", failure)
            return None
        with _ARCHIVE.open("rb") as archive:
            _ARCHIVE.unlink()
            result = await self._scripts.run(
                "cache", "restore", stdin=archive, seconds=_TAR_SECONDS
            )
        if result.status != 0:
            logger.warning("The cache is damaged: %s", result.errors)
            return None
        self._journal.write("setup", source="cache")
        return result.text.strip()

    async def _pack(self, is_complete: bool) -> None:
        with _ARCHIVE.open("wb") as archive:
            result = await self._scripts.run(
                "cache",
                *("pack", _COMPLETE if is_complete else _RUN_AGAIN),
                sink=archive.write,
                limit=MAX_CACHE_BYTES,
                seconds=_TAR_SECONDS,
            )
        self._has_archive = result.status == 0
        if not self._has_archive:
            _ARCHIVE.unlink()
