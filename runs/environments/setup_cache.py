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
from runs.models.setup_cache import SetupCache

KEPT_UNUSED = timedelta(days=7)

_FORMAT = "2"  # of an archive; a runner must never be sent one that it cannot read


def plan_setup(workspace_id: uuid.UUID, command: str, key: str, *, may_cache: bool) -> Setup:
    hit = SetupCache.objects.filter(workspace=workspace_id, key=key)
    is_cached = bool(hit.update(used_at=timezone.now()))
    return Setup(command=command, key=key, is_cached=is_cached, may_cache=may_cache)


def save_archive(archive: IO[bytes]) -> str:
    folder = SetupCache._meta.get_field("archive").upload_to
    return default_storage.save(f"{folder}/{uuid.uuid4()}.tar", File(archive))


def put_on_record(workspace_id: uuid.UUID, key: str, name: str) -> list[str]:
    """A runner sends one only if it found none that worked. Returns the unused files."""
    earlier = SetupCache.objects.filter(workspace=workspace_id, key=key)
    unused = list(earlier.values_list("archive", flat=True))
    earlier.filter(archive__in=unused).delete()
    try:
        SetupCache.objects.create(workspace_id=workspace_id, key=key, archive=name)
    except IntegrityError:
        unused.append(name)  # another run was quicker
    return unused


def key_of(mirror: Mirror, sha: str, command: str, fingerprint: str) -> str:
    entries = mirror.text("ls-tree", "-r", "-z", sha).split("\0")
    # What git ignores decides which of the setup's files are in the archive.
    ignores = [entry for entry in entries if entry.endswith(".gitignore")]
    parts = [_FORMAT, fingerprint, *deciding_entries(entries, command)]
    return hashlib.sha256("\0".join([*parts, *ignores]).encode()).hexdigest()
