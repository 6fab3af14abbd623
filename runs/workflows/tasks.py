from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from runs.db.queue import enqueue
from runs.workflows.models import WorkflowRun
from runs.workflows.progress import advance


def after_run(run_id: str) -> None:
    advance(WorkflowRun.objects.only("pk").get(steps__items__run=UUID(run_id)).pk)


@transaction.atomic
def tick() -> None:
    """Runs every few seconds, on every host, and repairs the wake-ups that were lost."""
    now = timezone.now()
    due = WorkflowRun.objects.filter(finished_at=None, next_wake_at__lte=now).only("pk")
    for flow in due.select_for_update(no_key=True, skip_locked=True):
        flow.next_wake_at = now + timedelta(seconds=settings.LEASE_SECONDS)
        flow.save(update_fields=["next_wake_at"])
        enqueue("runs.workflows.progress.advance", str(flow.pk))
