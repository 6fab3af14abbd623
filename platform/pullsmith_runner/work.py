"""Keeps the platform's copy of the agent's changes up to date."""

import asyncio
import hashlib
import logging
from contextlib import suppress
from typing import NoReturn

from pullsmith_runner import layout
from pullsmith_runner.failures import Failed
from pullsmith_runner.gateway import Gateway
from pullsmith_runner.site import Site
from pullsmith_wire.protocol import MAX_PATCH_BYTES, Job

logger = logging.getLogger(__name__)

_PATCH = layout.PRIVATE / "work.patch"
_BEGUN = layout.PRIVATE / "begun"

_SECONDS_BETWEEN = 2  # snapshots, however busy the agent is
_SECONDS_AT_MOST = 20  # without one, as during a long command


class Work:
    def __init__(self, site: Site, gateway: Gateway, job: Job) -> None:
        self._site, self._gateway, self._job = site, gateway, job
        self.is_final = False
        self._touched = asyncio.Event()
        self._uploaded: bytes | None = None

    def begin(self) -> None:
        """The tree is ready for the agent. Before this, a snapshot would replace better work."""
        if not (self._job.get("starts_from_patch") or "work_base" in self._job["checkout"]):
            self._uploaded = hashlib.sha256().digest()
        _BEGUN.touch()

    def touch(self) -> None:
        """Files may have changed."""
        self._touched.set()

    async def keep_saving(self) -> NoReturn:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._touched.wait(), _SECONDS_AT_MOST)
            await asyncio.sleep(_SECONDS_BETWEEN)
            self._touched.clear()
            await self.save_if_possible()

    async def save_if_possible(self) -> None:
        try:
            await self.save()
        except Failed as failure:
            # Files come and go under a running agent. Only the last snapshot must succeed.
            logger.warning("Skipped a snapshot: %s", failure)

    async def save(self) -> None:
        if self.is_final or not _BEGUN.exists():
            return
        with _PATCH.open("w+b") as patch:
            result = await self._site.snapshot(self._job, patch.write)
            if result.status is None:
                raise Failed("work_too_large", f"The change is over {MAX_PATCH_BYTES >> 20} MB.")
            if result.status != 0:
                raise Failed("snapshot_failed", f"Could not collect the changes: {result.errors}")
            patch.seek(0)
            digest = hashlib.file_digest(patch, "sha256").digest()
        if digest != self._uploaded:
            # Unknown from here on: a cancelled upload may or may not have arrived.
            self._uploaded = None
            await self._gateway.call("PUT", "/work", _PATCH, patience=300)
            self._uploaded = digest
