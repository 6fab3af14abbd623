"""One worker at a time may work on a run, for as long as it shows that it is alive."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from runs.models import Heartbeat, Run
from runs.models.heartbeat import lease

logger = logging.getLogger(__name__)

# One statement, so that the step number which comes back is surely this worker's own.
_CLAIM = """
UPDATE runs_run SET lease_until = %(until)s, next_wake_at = NULL, host = %(host)s,
    step_number = step_number + 1, tries = tries + 1
WHERE id = %(run)s AND finished_at IS NULL
    AND (lease_until < %(now)s OR (lease_until IS NULL AND next_wake_at <= %(now)s))
RETURNING *
"""


def claim(run_id: str) -> Run | None:
    """Return the run if it is due and free. A repeated or stale task gets None."""
    now = timezone.now()
    terms = {"run": run_id, "now": now, "until": now + lease(), "host": settings.HOST_ID}
    run: Run | None = next(iter(Run.objects.raw(_CLAIM, terms)), None)
    if run:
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
