"""Decides whether a run's setup can come from the cache, and whether it may go into it."""

import hashlib
import uuid
from datetime import timedelta
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import IntegrityError
from django.utils import timezone

from pullsmith_wire.protocol import Setup
from pullsmith_wire.setup_inputs import deciding_entries
from runs.git.mirror import Mirror
from runs.models import Run, SetupCache
from runs.sandboxes.hibernation import fingerprint

KEPT_UNUSED = timedelta(days=7)

_FORMAT = "2"  # of an archive; a runner must never be sent one that it cannot read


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


def save_archive(archive: IO[bytes]) -> str:
    folder = SetupCache._meta.get_field("archive").upload_to
    return default_storage.save(f"{folder}/{uuid.uuid4()}.tar", File(archive))


def put_on_record(run: Run, key: str, name: str) -> list[str]:
    """A runner sends one only if it found none that worked. Returns the spare files."""
    earlier = SetupCache.objects.filter(workspace=run.workspace, key=key)
    spare = list(earlier.values_list("archive", flat=True))
    earlier.filter(archive__in=spare).delete()
    try:
        SetupCache.objects.create(workspace=run.workspace, key=key, archive=name)
    except IntegrityError:
        spare.append(name)  # another run was quicker
    return spare


def _key(run: Run, mirror: Mirror) -> str:
    entries = mirror.text("ls-tree", "-r", "-z", run.progress.start_sha).split("\0")
    # What git ignores decides which of the setup's files are in the archive.
    ignores = [entry for entry in entries if entry.endswith(".gitignore")]
    parts = [_FORMAT, fingerprint(run), *deciding_entries(entries, run.settings.setup_command)]
    return hashlib.sha256("\0".join([*parts, *ignores]).encode()).hexdigest()
