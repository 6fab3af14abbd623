"""Where the agent works. It never runs outside a sandbox as a fallback."""

import functools
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Protocol
from uuid import UUID

from django.conf import settings

from pullsmith_wire.protocol import Trial
from runs.failures import Failure, Setback
from runs.models import Heartbeat, Sandbox
from runs.sandboxes.providers import bubblewrap
from runs.sandboxes.providers.rented import Rented

logger = logging.getLogger(__name__)


class Provider(Protocol):
    """Every sandbox starts out the same, with an empty /workspace.

    A provider that depends on a service raises Failure or Setback when that lets it down.
    """

    def problem(self) -> str | None:
        """Why no sandbox can be made, and how to mend that."""

    def create(self, sandbox_id: UUID) -> None: ...

    def try_out(self, sandbox_id: UUID) -> Trial: ...

    def start_runner(self, sandbox_id: UUID, token: str, *, salvage: bool, over_ssh: bool) -> None:
        """Start a runner that outlives this process, in place of any earlier one."""

    def has_runner(self, sandbox_id: UUID) -> bool: ...

    def keep(self, sandbox_id: UUID, seconds: int) -> None:
        """After that long it may vanish, so that none is paid for if the platform dies."""

    def hibernate(self, sandbox_id: UUID) -> None:
        """End everything that runs, and keep the disk."""

    def wake(self, sandbox_id: UUID) -> bool:
        """Make it ready for a new runner. Returns False if it is gone."""

    def image(self) -> str:
        """Changes whenever what was installed in an earlier sandbox may no longer work."""

    def destroy(self, sandbox_id: UUID) -> None:
        """Does nothing to a sandbox that is gone."""

    def exists(self, sandbox_id: UUID) -> bool: ...

    def existing(self) -> Iterable[UUID]:
        """This installation's own. A new one may be missing for a while."""


ON_THIS_HOST = "bubblewrap"
RENTED = {
    "e2b": Rented("e2b", "E2B_API_KEY", "E2B_TEMPLATE"),
    "daytona": Rented("daytona", "DAYTONA_API_KEY"),
}
PROVIDERS: dict[str, Provider] = {ON_THIS_HOST: bubblewrap, **RENTED}

_OFF = "Sandboxes are off, because PULLSMITH_SANDBOX is none."


def provider_of(sandbox: Sandbox) -> Provider:
    return PROVIDERS[sandbox.provider]


def preload() -> None:
    """Import the SDKs that are in use, which makes no request."""
    for name in RENTED.keys() & settings.SANDBOX_PROVIDERS:
        with suppress(Failure):
            _ = RENTED[name].service


def problem() -> str | None:
    """Why this host cannot make a sandbox."""
    problems = [problem_of(name) for name in settings.SANDBOX_PROVIDERS]
    return None if None in problems else " ".join(map(str, problems)) or _OFF


def known_problem() -> str | None:
    """Why no run could get a sandbox. Another host's workers are given the benefit of the doubt."""
    found = problem()
    others = Heartbeat.alive(Heartbeat.Role.WORKER).exclude(host=settings.HOST_ID)
    return None if found and settings.SANDBOX_PROVIDERS and others.exists() else found


def problem_of(name: str) -> str | None:
    if name in RENTED:
        return RENTED[name].problem()
    if found := _remembered_problem():
        _remembered_problem.cache_clear()  # so that mending it needs no restart
    return found


_remembered_problem = functools.cache(bubblewrap.problem)


def image() -> str:
    return " ".join(PROVIDERS[name].image() for name in settings.SANDBOX_PROVIDERS)


def create(tell: Callable[[str], object] = logger.warning) -> Sandbox:
    """From the first provider that can. `tell` hears why the ones before it could not."""
    failures: list[Failure] = []
    for name in settings.SANDBOX_PROVIDERS:
        if failures:
            tell(f"{failures[-1].message} Trying {name}.")
        try:
            return create_at(name)
        except Failure as failure:
            failures.append(failure)
    kind = Setback if any(isinstance(failure, Setback) for failure in failures) else Failure
    raise kind("sandbox_unavailable", " ".join(failure.message for failure in failures) or _OFF)


def create_at(name: str) -> Sandbox:
    if found := problem_of(name):
        raise Failure("sandbox_unavailable", found)
    return _create(name)


def create_for_ssh() -> Sandbox:
    """Only a folder for the runner, which then starts no jail. So it works with sandboxes off."""
    return _create(ON_THIS_HOST)


def _create(name: str) -> Sandbox:
    sandbox = Sandbox.objects.create(provider=name, host="" if name in RENTED else settings.HOST_ID)
    try:
        provider_of(sandbox).create(sandbox.pk)
    except Exception:
        destroy(sandbox)
        raise
    return sandbox


def destroy(sandbox: Sandbox) -> None:
    """What is on another host, or at a service that is down, becomes an orphan for the sweep."""
    try:
        provider_of(sandbox).destroy(sandbox.pk)
    except Failure as failure:
        logger.warning("Could not destroy sandbox %s yet: %s", sandbox.pk, failure)
    sandbox.delete()
