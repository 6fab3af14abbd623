"""Makes and destroys sandboxes, at whichever providers the operator has chosen."""

import logging
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import cast

from django.conf import settings

from pullsmith_wire.protocol import Limits
from runs.failures import Failure, Setback
from runs.models.heartbeat import Heartbeat
from runs.models.sandbox import Sandbox
from runs.sandboxes.base import LocalProvider, Provider, Specification
from runs.sandboxes.providers.rented import Rented
from runs.sandboxes.registry import PROVIDERS, capabilities_of

logger = logging.getLogger(__name__)

_OFF = "Sandboxes are off, because PULLSMITH_SANDBOX is none."


def provider(name: str) -> Provider:
    if key_setting := PROVIDERS[name].key_setting:
        return Rented(name, key_setting)
    return cast(Provider, import_module(f"runs.sandboxes.providers.{name}"))


def local_providers(among: Iterable[str] = PROVIDERS) -> dict[str, LocalProvider]:
    local = [name for name in among if capabilities_of(name).is_local]
    return {name: cast(LocalProvider, provider(name)) for name in local}


def specification(name: str, *, over_ssh: bool = False) -> Specification:
    limits = Limits(
        memory_mb=settings.SANDBOX_MEMORY_MB,
        processes=settings.SANDBOX_PROCESSES,
        disk_mb=settings.SANDBOX_DISK_MB,
    )
    return Specification(getattr(settings, PROVIDERS[name].image_setting, ""), limits, over_ssh)


def preload() -> None:
    for name in settings.SANDBOX_PROVIDERS:
        provider(name).preload()


def problem() -> str | None:
    """Why this host cannot make a sandbox."""
    problems = [provider(name).problem() for name in settings.SANDBOX_PROVIDERS]
    return None if None in problems else " ".join(map(str, problems)) or _OFF


def known_problem() -> str | None:
    """Why no run could get a sandbox. Another host's workers are given the benefit of the doubt."""
    found = problem()
    others = Heartbeat.alive(Heartbeat.Role.WORKER).exclude(host=settings.HOST_ID)
    return None if found and settings.SANDBOX_PROVIDERS and others.exists() else found


def fingerprint() -> str:
    names = settings.SANDBOX_PROVIDERS
    return " ".join(provider(name).fingerprint(specification(name)) for name in names)


def create(tell: Callable[[str], object] = logger.warning) -> Sandbox:
    """Use the first provider that works. `tell` hears why the ones before it did not."""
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
    if found := provider(name).problem():
        raise Failure("sandbox_unavailable", found)
    return _create(name)


def create_for_ssh() -> Sandbox:
    """Its runner starts no jail, so this works even with sandboxes off."""
    name = next(name for name in PROVIDERS if capabilities_of(name).works_over_ssh)
    return _create(name, over_ssh=True)


def _create(name: str, *, over_ssh: bool = False) -> Sandbox:
    host = settings.HOST_ID if capabilities_of(name).is_local else ""
    sandbox = Sandbox.objects.create(provider=name, host=host)
    try:
        provider(name).create(sandbox.pk, specification(name, over_ssh=over_ssh))
    except Exception:
        destroy(sandbox)
        raise
    return sandbox


def destroy(sandbox: Sandbox) -> None:
    """What is on another host, or at a service that is down, becomes an orphan for the sweep."""
    try:
        provider(sandbox.provider).destroy(sandbox.pk)
    except Failure as failure:
        logger.warning("Could not destroy sandbox %s yet: %s", sandbox.pk, failure)
    sandbox.delete()
