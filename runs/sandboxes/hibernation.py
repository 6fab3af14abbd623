"""Keeps a sandbox's disk between the turns of a conversation."""

import hashlib
import json
import logging
from datetime import timedelta

from django.conf import settings as django_settings
from django.db.models import QuerySet
from django.utils import timezone

from runs import sandboxes
from runs.failures import Failure
from runs.keys import settings_of
from runs.models import Run, Sandbox

logger = logging.getLogger(__name__)


def fingerprint(run: Run) -> str:
    """Everything that shapes a sandbox's disk, apart from the commit."""
    settings = settings_of(run)
    shape = [
        *(run.progress.repository.lower(), sandboxes.image()),
        *(settings.setup_command, settings.env, settings.network, sorted(settings.network_hosts)),
    ]
    return hashlib.sha256(json.dumps(shape, sort_keys=True).encode()).hexdigest()


def hibernate(sandbox: Sandbox, run: Run) -> None:
    try:
        sandboxes.provider_of(sandbox).hibernate(sandbox.pk)
    except Failure as failure:  # the next turn only starts more slowly
        logger.warning("Sandbox %s could not hibernate: %s", sandbox.pk, failure)
        sandboxes.destroy(sandbox)
        return
    sandbox.kept_until = None
    sandbox.conversation_id, sandbox.fingerprint = run.conversation_id, fingerprint(run)
    sandbox.sleeps_until = timezone.now() + timedelta(seconds=django_settings.HIBERNATION_SECONDS)
    sandbox.save()


def wake(run: Run) -> Sandbox | None:
    """The conversation's sandbox, if it fits this run and is still there."""
    for sandbox in _asleep(run).filter(fingerprint=fingerprint(run)):
        # Claimed by an update, because the sweep may be expiring it at this very moment.
        fresh = Sandbox.objects.filter(pk=sandbox.pk, sleeps_until__gt=timezone.now())
        is_claimed = fresh.update(sleeps_until=None, idle_since=timezone.now())
        if is_claimed and sandboxes.provider_of(sandbox).wake(sandbox.pk):
            sandbox.refresh_from_db()
            return sandbox
        sandboxes.destroy(sandbox)
    return None


def host_of_latest(run: Run) -> str:
    return _asleep(run).order_by("sleeps_until").values_list("host", flat=True).last() or ""


def forget(run: Run) -> None:
    """A turn that went wrong may have left a mess. The sweep removes what has no row."""
    _asleep(run).delete()


def _asleep(run: Run) -> QuerySet[Sandbox]:
    asleep = Sandbox.objects.filter(sleeps_until__isnull=False)
    return asleep.filter(conversation=run.conversation_id) if run.conversation_id else asleep.none()
