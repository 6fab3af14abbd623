"""Runs as the rows of a list that keeps itself up to date."""

from collections.abc import Iterable

from django.db.models import QuerySet
from django.utils import timezone

from runs.models import Run
from runs.views.polling import fingerprint

_SHOWN = (
    *("created_at", "finished_at", "title", "mode", "status", "phase", "cost", "settings"),
    *("model_spec", "origin", "delivery", "progress", "ending"),
    *("workspace__slug", "started_by__email"),
)


def as_rows(runs: QuerySet[Run]) -> QuerySet[Run]:
    return runs.select_related("workspace", "started_by").only(*_SHOWN)


def fingerprint_rows(runs: Iterable[Run], *more: object) -> str:
    """It changes each minute as well, because the rows say how long ago things were."""
    states = [
        (run.pk, run.status, run.phase, run.cost, run.is_ending, run.progress.queued_because)
        for run in runs
    ]
    return fingerprint((states, more, timezone.now().minute))
