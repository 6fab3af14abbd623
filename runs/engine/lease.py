"""One worker at a time may work on a run, for as long as it shows that it is alive."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import Error, connection
from django.db.models import F, Q
from django.utils import timezone

from runs.models import Heartbeat, Run
from runs.models.heartbeat import lease

logger = logging.getLogger(__name__)


def claim(run_id: str) -> Run | None:
    """Return the run if it is due and free. A repeated or stale task gets None."""
    now = timezone.now()
    due = Q(lease_until=None, next_wake_at__lte=now) | Q(lease_until__lt=now)
    claimed = Run.objects.filter(due, pk=run_id, finished_at=None).update(
        lease_until=now + lease(),
        next_wake_at=None,
        step_number=F("step_number") + 1,
        tries=F("tries") + 1,
        host=settings.HOST_ID,
    )
    if not claimed:
        return None
    run = Run.objects.get(pk=run_id)
    run.load_related()
    return run


@contextmanager
def renewed(run: Run) -> Iterator[None]:
    done = threading.Event()
    threading.Thread(target=_renew, args=(run, done), daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _renew(run: Run, done: threading.Event) -> None:
    held = Run.objects.filter(pk=run.pk, step_number=run.step_number, lease_until__isnull=False)
    while not done.wait(settings.LEASE_SECONDS / 4):
        try:
            held.update(lease_until=timezone.now() + lease())
            # A cluster whose workers are all busy is not a frozen one.
            Heartbeat.beat(Heartbeat.Role.WORKER)
        except Error as error:
            logger.warning("Could not renew the lease of run %s: %s", run.pk, error)
        finally:
            connection.close()
