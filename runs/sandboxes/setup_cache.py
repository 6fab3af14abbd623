"""Decides whether a run's setup can come from the cache, and whether it may go into it."""

import hashlib
import re
from collections.abc import Iterable
from datetime import timedelta
from typing import IO

from django.core.files import File
from django.db import IntegrityError
from django.utils import timezone

from pullsmith_wire.protocol import Setup
from runs.github.mirror import Mirror
from runs.models import Run, SetupCache
from runs.sandboxes.hibernation import fingerprint

KEPT_UNUSED = timedelta(days=7)

_DECIDES_WHAT_IS_INSTALLED = re.compile(
    r"""(^|/)(
        [^/]*[.-]lock(b|\.json|\.yaml|\.hcl|file)? | npm-shrinkwrap\.json | package\.json
        | pnpm-workspace\.yaml | \.npmrc | \.yarnrc(\.yml)? | deno\.jsonc?
        | (requirements|constraints)[^/]*(/[^/]+)?\.(txt|in) | pyproject\.toml | setup\.(py|cfg)
        | Pipfile | environment\.ya?ml | go\.(mod|sum|work) | Cargo\.toml | rust-toolchain(\.toml)?
        | Gemfile | [^/]+\.gemspec | composer\.json | pom\.xml | [^/]+\.gradle(\.kts)? | mix\.exs
        | [^/]+\.versions\.toml | [^/]+\.[cf]sproj | global\.json | pubspec\.yaml | Makefile
        | \.[a-z]+-versions? | \.nvmrc | \.?mise\.toml | \.gitignore
    )$""",
    re.VERBOSE,
)


def plan_setup(run: Run, mirror: Mirror) -> Setup:
    key = _key(run, mirror)
    hit = SetupCache.objects.filter(workspace=run.workspace, key=key)
    is_cached = bool(hit.update(used_at=timezone.now()))
    # Anyone who can push a branch could otherwise plant something in every later run.
    is_trusted = run.progress.start_branch == run.progress.default_branch
    return Setup(
        command=run.settings.setup_command,
        key=key,
        is_cached=is_cached,
        may_cache=is_trusted and not run.settings.base_commit,
    )


def store(run: Run, key: str, archive: IO[bytes]) -> None:
    """A runner sends one only if it found none that worked, so this replaces any that is there."""
    cache = SetupCache(workspace=run.workspace, key=key)
    cache.archive.save(f"{cache.pk}.tar", File(archive), save=False)
    _remove(SetupCache.objects.filter(workspace=run.workspace, key=key))
    try:
        cache.save(force_insert=True)
    except IntegrityError:
        cache.archive.delete(save=False)  # another run was quicker


def _remove(caches: Iterable[SetupCache]) -> None:
    for cache in caches:
        cache.archive.delete(save=False)
        cache.delete()


def _key(run: Run, mirror: Mirror) -> str:
    # A script that the command names is as good as part of the command.
    named = {
        word.removeprefix("./") for word in re.split(r"[\s;&|'\"=]+", run.settings.setup_command)
    }
    entries = mirror.text("ls-tree", "-r", "-z", run.progress.start_sha).split("\0")
    deciding = [
        entry
        for entry in entries
        if (path := entry.partition("\t")[2]) in named or _DECIDES_WHAT_IS_INSTALLED.search(path)
    ]
    return hashlib.sha256("\0".join([fingerprint(run), *deciding]).encode()).hexdigest()
