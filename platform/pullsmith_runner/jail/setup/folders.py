"""The checkout and the home folder that a setup works on: the agent's, or verify's."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from pullsmith_runner.failures import Failed
from pullsmith_runner.jail.bubblewrap import Jail, Result, as_records
from pullsmith_runner.jail.scripts import GIT_SECONDS, LISTING_BYTES, run_script
from pullsmith_runner.jail.setup.note import Tree, with_folders
from pullsmith_runner.services.servers import Servers

_FOLDER = "040000 "


@dataclass(frozen=True)
class Folders:
    servers: Servers
    check_out_anew: Callable[[], Awaitable[object]]  # leaves a new checkout and no other file

    @property
    def jail(self) -> Jail:
        return self.servers.loopback.jail

    async def start_over(self) -> None:
        await self.servers.start_over()
        await self.servers.loopback.start_over()
        await self.check_out_anew()

    async def run(self, *script: str, records: Iterable[str] = (), **options: Any) -> Result:
        stdin = BytesIO(as_records(records))
        options = {"stdin": stdin, "limit": LISTING_BYTES, "seconds": GIT_SECONDS, **options}
        mounts = self.servers.loopback.workspace_mounts
        return await run_script(self.jail, *script, mounts=mounts, **options)

    async def list_tree(self) -> Tree:
        result = await self.run("tree")
        if result.status != 0:
            raise Failed("checkout_failed", f"The checkout cannot be listed: {result.errors}")
        files, folder = {}, ""
        for entry, path in _pairs(result):
            if entry:
                files[folder + path] = entry.removesuffix(" 0")
            else:
                folder = path
        return dict.fromkeys(with_folders(list(files)), _FOLDER) | files

    async def watch(self, tree: Tree, *arguments: str) -> dict[str, list[str]] | None:
        """The values that watch.mjs prints, by their word."""
        entries = (f"{entry}\t{path}" for path, entry in tree.items())
        result = await self.run("watch", *arguments, records=entries)
        values = defaultdict(list)
        for word, value in _pairs(result):
            values[word].append(value)
        return values if result.status == 0 else None

    async def have(self, paths: list[str]) -> bool:
        return (await self.run("cache", "find", records=in_workspace(paths))).status == 0


def in_workspace(paths: list[str]) -> list[str]:
    return [posixpath.normpath(f"repo/{path}") for path in paths]


def _pairs(result: Result) -> list[tuple[str, str]]:
    return [record.partition("\t")[::2] for record in os.fsdecode(result.output).split("\0")[:-1]]
