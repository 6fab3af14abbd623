"""Gets the project's dependencies in place: they are there already, or cached, or installed."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO

from pullsmith_runner.commands import Outcome, run_command
from pullsmith_runner.failures import Failed
from pullsmith_runner.jail import layout
from pullsmith_runner.jail.bubblewrap import Jail
from pullsmith_runner.jail.scripts import LISTING_BYTES, run_script
from pullsmith_runner.jail.setup_note import SetupNote, digest_inputs
from pullsmith_runner.journal import Journal
from pullsmith_runner.net.gateway import Gateway
from pullsmith_wire.protocol import MAX_CACHE_BYTES, MAX_PATCH_BYTES, Setup
from pullsmith_wire.text import shorten

logger = logging.getLogger(__name__)

_ARCHIVE = layout.PRIVATE / "cache.tar"  # the setup's result, where no agent can touch it
_TAR_SECONDS = 900


class Installer:
    def __init__(self, jail: Jail, gateway: Gateway, journal: Journal, setup: Setup) -> None:
        self._jail, self._gateway, self._journal, self._setup = jail, gateway, journal, setup
        self._note: SetupNote | None = None  # the archive's, once it is known
        self._is_for_cache = self._is_for_verify = False

    async def install(self, sha: str, *, will_verify: bool) -> None:
        self._is_for_verify = will_verify
        is_new = not layout.INSTALLED.exists()
        if not is_new and layout.INSTALLED.read_text() == self._setup["key"]:
            self._journal.write("setup", source="sandbox")
            return
        layout.INSTALLED.write_text("")
        # A sandbox that has seen an agent must never feed the cache, or verify.
        is_complete = await (self._install_anew(sha) if is_new else self._run(sha))
        layout.INSTALLED.write_text(self._setup["key"] if is_complete else "")

    async def upload(self) -> None:
        """This can go on while the agent works, because the archive is out of its reach."""
        if self._is_for_cache:
            with suppress(Failed):
                await self._gateway.call("PUT", "/cache", _ARCHIVE, patience=600)
        if not self._is_for_verify:
            self.discard_archive()

    def discard_archive(self) -> None:
        _ARCHIVE.unlink(missing_ok=True)

    async def install_for_verify(self, tree: list[str], mounts: Sequence[str]) -> Outcome | None:
        """Give a fresh checkout of `tree` the setup's result. Returns how it went, if it ran."""
        command = self._setup["command"]
        if self._note is None or self._note.holds_for(tree, command):
            note = await self._restore(mounts)
            if note and not note.holds_for(tree, command):
                await run_script(self._jail, "cache", "remove", mounts=mounts, seconds=_TAR_SECONDS)
            elif note and note.is_complete:
                return None
        shell = partial(self._jail.shell, mounts=mounts)
        return await run_command(shell, self._journal, "setup", command)

    async def _install_anew(self, sha: str) -> bool:
        if note := await self._restore():
            self._journal.write("setup", source="cache")
            tree = await run_script(self._jail, "tree", sha, limit=LISTING_BYTES)
            is_enough = note.is_complete and note.holds_for(tree.names, self._setup["command"])
            return is_enough or await self._run(sha)
        await self._run_command()
        read = await run_script(self._jail, "reads", sha, writable_base=True, limit=LISTING_BYTES)
        is_complete = await self._is_complete(sha)
        if self._setup["may_cache"] or self._is_for_verify:
            await self._pack(sha, read.names if read.status == 0 else None, is_complete)
        return is_complete

    async def _run(self, sha: str) -> bool:
        await self._run_command()
        return await self._is_complete(sha)

    async def _run_command(self) -> None:
        command = self._setup["command"]
        outcome = await run_command(self._jail.shell, self._journal, "setup", command)
        if outcome.status != 0:
            output = shorten(outcome.output, 8000)
            raise Failed(
                "setup_failed", f"setupCommand ended with status {outcome.status}:\n{output}"
            )

    async def _is_complete(self, sha: str) -> bool:
        """Whether it wrote only what git ignores. The rest is noted, to keep it out of the work."""
        arguments = ("setup", sha, str(MAX_PATCH_BYTES))
        result = await run_script(
            self._jail, "snapshot", *arguments, writable_base=True, seconds=_TAR_SECONDS
        )
        return result.status == 0 and not result.output

    async def _restore(self, mounts: Sequence[str] = ()) -> SetupNote | None:
        """An archive that fails only costs time."""
        try:
            if not _ARCHIVE.exists() and self._setup["is_cached"]:
                await self._gateway.download("/cache/archive", _ARCHIVE)
            with _ARCHIVE.open("rb") as archive:
                result = await run_script(
                    self._jail,
                    *("cache", "restore"),
                    stdin=archive,
                    mounts=mounts,
                    seconds=_TAR_SECONDS,
                    limit=LISTING_BYTES,
                )
            self._note = SetupNote.parse(result.output)
        except (Failed, FileNotFoundError, ValueError) as error:
            logger.info("There is no archive of the setup to use: %s", error)
            self.discard_archive()
            return None
        return self._note

    async def _pack(self, sha: str, read: list[str] | None, is_complete: bool) -> None:
        tree = await run_script(self._jail, "tree", sha, limit=LISTING_BYTES)
        inputs = digest_inputs(tree.names, self._setup["command"], read)
        self._note = SetupNote(is_complete, read, inputs)
        with _ARCHIVE.open("wb") as archive:
            result = await run_script(
                self._jail,
                *("cache", "pack"),
                stdin=BytesIO(self._note.encode()),
                sink=archive.write,
                limit=MAX_CACHE_BYTES,
                seconds=_TAR_SECONDS,
            )
        self._is_for_cache = result.status == 0 and self._setup["may_cache"]
        if result.status != 0:
            self.discard_archive()
