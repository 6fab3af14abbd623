"""Runs that push to one branch take turns."""

from django.db import IntegrityError, transaction

from runs.failures import Queued
from runs.models import Run


def take_branch(run: Run) -> None:
    take(run, f"{run.progress.repository.lower()}:{run.progress.branch}", run.progress.branch)


def take(run: Run, key: str, name: str) -> None:
    """Hold a branch or a working tree until the run ends. Raises Queued while another holds it."""
    run.branch_key = key
    mine = Run.objects.filter(pk=run.pk)
    try:
        with transaction.atomic():
            mine.update(branch_key=run.branch_key, has_branch=True)
    except IntegrityError:
        mine.update(branch_key=run.branch_key, has_branch=False)
        raise Queued(f"Another run is working on {name}.") from None
