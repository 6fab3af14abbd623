"""A jail in which Pi and the user's commands are containers, where the agent is root.

The platform's own scripts stay in bubblewrap, on the host's programs, which the agent cannot
replace. They run as the containers' root, because the agent may give its files to any user.
"""

import asyncio
import os
import sys
import uuid
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

from pullsmith_runner.containers import helpers, mounts, proxy_settings
from pullsmith_runner.containers.podman import Podman
from pullsmith_runner.containers.root import Root
from pullsmith_runner.jail import layout, limits
from pullsmith_runner.jail.bubblewrap import Jail, as_records, find_bubblewrap
from pullsmith_runner.jail.loopback import Loopback
from pullsmith_wire.protocol import JailSettings

VARIABLES = Path("variables")  # Podman would keep them in its database, so they come as files.

_VARIABLES_INSIDE = "/run/variables"
_REAPER = Path(__file__).with_name("reaper.py")
_NO_POWERS = ("--cap-drop", "ALL")
_AS_THE_CONTAINERS_ROOT = (
    *(f"--unshare-{kind}" for kind in ("ipc", "pid", "net", "uts", "cgroup-try")),
    *(*_NO_POWERS, "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER"),
    # With this, git takes a folder for its user's own, whoever the agent has given it to.
    *("--ro-bind", "{gitconfig}", "/etc/gitconfig"),
)


class ContainerJail(Jail):
    def __init__(self, settings: JailSettings, podman: Podman) -> None:
        super().__init__(settings)
        self.podman = podman
        self.image = ""  # from which verify's root is made
        self.environment: dict[str, str] = {}  # of each container
        self.links: list[str] = []  # that each container has, in bubblewrap's words
        self.has_store_services = False
        self.roots: list[Root] = []
        self._tidying: set[asyncio.Task[int]] = set()
        proxy_settings.write_files(podman)
        _open_folders_to_all_users(settings["uid"])

    async def spawn(self, command: Sequence[str], **options: Any) -> asyncio.subprocess.Process:
        if loopback := options.pop("inside", None):
            return await self._start_container(loopback, command, **options)
        return await super().spawn(command, **options)

    async def start_podman(
        self,
        arguments: Sequence[str],
        *,
        network: str = "",
        variables: Mapping[str, str] | None = None,
        **streams: Any,
    ) -> asyncio.subprocess.Process:
        """All that it starts counts towards the limits, and is killed with it."""
        command = self.podman.command(*arguments, network=network)
        command_end, our_end = os.pipe()
        with os.fdopen(our_end, "wb") as pipe:
            try:
                process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-I", "-S", _REAPER, str(os.getpid()), str(command_end)),
                    pass_fds=[command_end],
                    env={**self.podman.environment, **(variables or {})},
                    **streams,
                )
            finally:
                os.close(command_end)
            self.keep_track_of(process)
            self.limiter.confine(process.pid)  # it starts nothing until it has read the command
            pipe.write(as_records(command))
        return process

    def exceeded_limit(self) -> str | None:
        """Where it may, a runtime moves a container out of our cgroup and into one of its own."""
        found = super().exceeded_limit()
        if found or not isinstance(self.limiter, limits.Cgroup):
            return found
        return limits.Watchdog(self.settings["limits"]).exceeded(self.pids)

    async def system_bytes(self) -> int:
        return max([await root.added_bytes() for root in list(self.roots)], default=0)

    def _way_in(self, joining: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
        if joining:
            return joining, [*layout.OWN_USER, "--share-net", *_NO_POWERS]
        gitconfig = (layout.SUPPORT / "any-owner.gitconfig").absolute()
        options = [word.format(gitconfig=gitconfig) for word in _AS_THE_CONTAINERS_ROOT]
        return self.podman.namespaces.entering(), options

    def _limited(self, command: Sequence[str]) -> Sequence[str]:
        """In this user namespace, `ulimit -u` would count the processes of every sandbox."""
        return command

    async def _start_container(
        self,
        loopback: "ContainerLoopback",
        command: Sequence[str],
        *,
        variables: Mapping[str, str],
        mounts: Sequence[str],
        **streams: Any,
    ) -> asyncio.subprocess.Process:
        file = self._write_variables(self.environment | dict(variables))
        options, links = await self._mounts([*mounts, "--ro-bind", file, _VARIABLES_INSIDE])
        entry = ["/bin/bash", f"{layout.JAIL_SUPPORT}/enter.sh", _VARIABLES_INSIDE, *links, "--"]
        root = ["--no-hosts", "--passwd=false", "--rootfs", loopback.root.path]
        process = await loopback.run_container([*options, *root, *entry, *command], **streams)
        self._tidying.add(ending := asyncio.create_task(process.wait()))
        ending.add_done_callback(partial(self._tidy_up, Path(file)))
        return process

    async def _mounts(self, own: Sequence[str]) -> mounts.Mounts:
        folder = await asyncio.to_thread(helpers.provide, self.podman.folder)
        words = [*mounts.usual(self.settings, folder), *self.links, *own]
        return mounts.translate(words, layout.tmp_bytes(self.settings))

    def _write_variables(self, variables: Mapping[str, str]) -> str:
        file = VARIABLES / uuid.uuid4().hex
        file.touch(mode=0o600)
        file.write_bytes(as_records([f"{name}={value}" for name, value in variables.items()]))
        return self.podman.handed_over(file)

    def _tidy_up(self, file: Path, ending: asyncio.Task[int]) -> None:
        self._tidying.discard(ending)
        file.unlink(missing_ok=True)


class ContainerLoopback(Loopback):
    """Its containers share a root as well as a network."""

    jail: ContainerJail

    def __init__(self, jail: Jail, *, is_for_verify: bool = False) -> None:
        super().__init__(jail, is_for_verify=is_for_verify)
        self.root = Root(cast(ContainerJail, jail).podman, "verify" if is_for_verify else "agent")

    @property
    def network(self) -> str:
        return f"/proc/{self._living_holder()}/ns/net"

    async def open(self) -> None:
        if self.is_for_verify:
            await self.root.make(self.jail.image)
        await super().open()
        self.jail.roots.append(self.root)

    async def close(self) -> None:
        await super().close()
        self.jail.roots.remove(self.root)
        await self.root.remove()

    def options(self, mounts: Sequence[str] = ()) -> dict[str, Any]:
        """The sockets' folder is left out if it can be, for a database that apt installs."""
        sockets = layout.socket_mounts(self.sockets) if self.jail.has_store_services else []
        return {"mounts": [*self.workspace_mounts, *sockets, *mounts], "inside": self}

    async def run_container(
        self, arguments: Sequence[str], **streams: Any
    ) -> asyncio.subprocess.Process:
        """`podman run` on this loopback. The container gets the streams themselves."""
        options = [
            *("--rm", "--interactive", "--log-driver", "passthrough", "--pull", "never"),
            *("--label", self.jail.podman.label, f"--network=ns:{self.network}", "--dns=none"),
            *("--hostname", "sandbox", "--security-opt", "label=disable", "--ulimit", "core=0"),
        ]
        return await self.jail.start_podman(["run", *options, *arguments], **streams)

    def _holding(self) -> list[str]:
        """The network belongs to the containers' root, who may so listen on any port."""
        entering = self.jail.podman.namespaces.entering()
        return [*entering, find_bubblewrap(), "--unshare-net", "--die-with-parent"]


def _open_folders_to_all_users(owner: int | None) -> None:
    """apt and others drop root. The sandbox's own folder keeps the host's users out instead."""
    if owner is not None:
        os.chown(".", -1, owner)
    Path().chmod(0o700 if owner is None else 0o710)
    VARIABLES.mkdir(exist_ok=True)
    VARIABLES.chmod(0o711)
    for folder in (layout.WORKSPACE, layout.VERIFY, layout.BASE, layout.TMP):
        if folder.stat().st_uid == (os.geteuid() if owner is None else owner):
            folder.chmod(0o1777 if folder == layout.TMP else 0o755)
