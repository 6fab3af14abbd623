"""Sandboxes on the worker's own machine: a folder, and a runner that jails the agent in it."""

import functools
import json
import os
import platform
import shutil
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from django.conf import settings

from pullsmith_runner import launcher
from pullsmith_runner.agent.rpc import V8_OPTIONS
from pullsmith_runner.jail import layout, trial
from pullsmith_wire.protocol import Boot, JailSettings, StoreSettings, Trial
from runs.git.mirror import short_hash
from runs.sandboxes.base import Specification
from runs.sandboxes.providers.folders import SandboxFolders

_folders = SandboxFolders("sandboxes")
root, exists, existing = _folders.root, _folders.exists, _folders.existing

_jail_problem = functools.cache(trial.jail_problem)


def problem() -> str | None:
    if found := _jail_problem(settings.SANDBOX_UID):
        _jail_problem.cache_clear()  # so that mending it needs no restart
    return found


def preload() -> None:
    """There is no SDK to import."""


def create(sandbox_id: UUID, spec: Specification) -> None:
    _folders.create(sandbox_id)


def try_out(sandbox_id: UUID, spec: Specification) -> Trial:
    return trial.try_out(_jail_settings(spec), settings.GATEWAY_URL)


def start_runner(sandbox_id: UUID, spec: Specification, token: str, *, carries_on: bool) -> None:
    if not launcher.hand_to_spare(_folders.of(sandbox_id), token):
        launcher.start(_folders.of(sandbox_id), boot(spec, token, carries_on=carries_on))


def start_spare(sandbox_id: UUID, spec: Specification) -> None:
    launcher.start(_folders.of(sandbox_id), boot(spec, "", carries_on=False))


def renew_spare(sandbox_id: UUID) -> bool:
    return launcher.tell_spare(_folders.of(sandbox_id), "")


def has_runner(sandbox_id: UUID) -> bool:
    return launcher.is_running(_folders.of(sandbox_id))


def keep(sandbox_id: UUID, seconds: int) -> None:
    """A folder stays until it is destroyed."""


def hibernate(sandbox_id: UUID) -> None:
    launcher.stop(_folders.of(sandbox_id))


def wake(sandbox_id: UUID) -> bool:
    launcher.forget(_folders.of(sandbox_id))
    return exists(sandbox_id)


def pause(sandbox_id: UUID) -> None:
    hibernate(sandbox_id)


def unpause(sandbox_id: UUID) -> bool:
    return exists(sandbox_id)


def fingerprint(spec: Specification) -> str:
    """The host's system stands in for an image."""
    with suppress(OSError):
        system = platform.freedesktop_os_release().get("PRETTY_NAME")
        return f"{system} {platform.machine()} {settings.PI_DIR.name}"
    return f"{platform.machine()} {settings.PI_DIR.name}"


def destroy(sandbox_id: UUID) -> None:
    if _folders.of(sandbox_id).exists():
        hibernate(sandbox_id)
        _folders.remove(_folders.of(sandbox_id))


def destroy_now(sandbox_id: UUID) -> None:
    _folders.remove(_folders.of(sandbox_id)).wait()


def warm_up(spec: Specification) -> None:
    """Fill Pi's compile cache, once for each installed Pi and each version of our extensions."""
    cache: Path = settings.PI_DIR / "compile-cache"
    # V8 takes no code that was compiled under other options.
    filled = cache / f"filled-{short_hash(repr([layout.support_digest(), V8_OPTIONS]))}"
    if filled.exists() or not os.access(cache, os.W_OK):
        return
    scratch_id = uuid.uuid4()
    create(scratch_id, spec)
    try:
        warming = subprocess.run(
            [sys.executable, "-m", "pullsmith_runner.jail.warm_up"],
            input=json.dumps(_jail_settings(spec)).encode(),
            cwd=_folders.of(scratch_id),
            env=launcher.environment(),
            timeout=120,
            check=False,  # without the cache Pi is only slower
        )
        shutil.copytree(_folders.of(scratch_id) / layout.BASE, cache, dirs_exist_ok=True)
        if warming.returncode == 0:
            filled.touch()
        for path in (cache, *cache.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
    finally:
        destroy(scratch_id)


def store_settings() -> StoreSettings:
    folder = str(settings.TOOLCHAINS_DIR)
    return StoreSettings(folder=folder, channel=settings.TOOLCHAIN_MIRROR, python=sys.executable)


def boot(spec: Specification, token: str, *, carries_on: bool) -> Boot:
    gateway, jail = settings.GATEWAY_URL, _jail_settings(spec)
    return Boot(
        gateway=gateway, token=token, jail=jail, carries_on=carries_on, over_ssh=spec.over_ssh
    )


def _jail_settings(spec: Specification) -> JailSettings:
    return JailSettings(
        pi_dir=str(settings.PI_DIR),
        store=store_settings(),
        uid=settings.SANDBOX_UID,
        hidden=list(map(str, settings.HIDDEN_PATHS)),
        limits=spec.limits,
    )
