import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.db.models import Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast, Length

from runs.models import Block
from runs.workflows.definition import terms_of
from runs.workflows.models import Workflow, WorkflowStep
from runs.workflows.transfer.bundle import (
    FORMAT,
    MOST_ENTRIES,
    VERSION,
    BlockEntry,
    Bundle,
    StepEntry,
    WorkflowEntry,
)
from workspaces.credentials.sealing import Unreadable, unseal
from workspaces.errors import Refusal
from workspaces.models import Credential, Workspace
from workspaces.redaction import Redactor

# A little less than a request may have, so that whatever is exported can be imported again.
_LARGEST_FILE = 2_000_000


class TooMuch(Refusal):
    status = 422
    code = "invalid"

    def __init__(self, limit: str) -> None:
        super().__init__(f"An export holds at most {limit}. Choose fewer, and export in parts.")


def export_all(workspace: Workspace) -> str:
    blocks = Block.objects.filter(workspace=workspace)
    return export(workspace, blocks, Workflow.objects.filter(workspace=workspace))


def export(workspace: Workspace, blocks: QuerySet[Block], workflows: QuerySet[Workflow]) -> str:
    """A workflow brings its blocks along. The order is by name, so that two exports diff well."""
    steps = WorkflowStep.objects.filter(workflow__in=workflows)
    blocks = Block.objects.filter(Q(pk__in=blocks) | Q(pk__in=steps.values("block")))
    _require_count(blocks, workflows)
    _require_size(_bytes_in(blocks, "settings") + _bytes_in(steps, "settings", "for_each"))
    file = _bundle(workspace, sorted(blocks, key=str), sorted(workflows, key=str)).as_file()
    _require_size(len(file.encode()))
    return file


def _require_count(*kinds: QuerySet[Block] | QuerySet[Workflow]) -> None:
    if any(rows.count() > MOST_ENTRIES for rows in kinds):
        raise TooMuch(f"{MOST_ENTRIES:,} blocks and as many workflows")


def _require_size(size: int) -> None:
    if size > _LARGEST_FILE:
        raise TooMuch(f"{_LARGEST_FILE:,} bytes")


def _bytes_in(rows: QuerySet[Any], *columns: str) -> int:
    """PostgreSQL counts them, so that what is far too large is never loaded."""
    lengths = (Sum(Length(Cast(name, TextField())), default=0) for name in columns)
    return sum(rows.aggregate(size=length)["size"] for length in lengths)


def _bundle(workspace: Workspace, blocks: list[Block], workflows: list[Workflow]) -> Bundle:
    redactor = _redactor_for(workspace, blocks)
    return Bundle(
        format=FORMAT,
        version=VERSION,
        blocks=[_block_entry(block, redactor) for block in blocks],
        workflows=[workflow_entry(workflow, redactor) for workflow in workflows],
    )


def workflow_entry(workflow: Workflow, redactor: Redactor) -> WorkflowEntry:
    steps = [
        StepEntry(**redactor.clean(terms_of(step), sys.maxsize), block=step.block.name)
        for step in workflow.steps.select_related("block")
    ]
    description = redactor.redact(workflow.description)[:2000]
    return WorkflowEntry(name=workflow.name, description=description, steps=steps)


def _block_entry(block: Block, redactor: Redactor) -> BlockEntry:
    settings = redactor.clean(dict(sorted(block.settings.items())), sys.maxsize)
    return BlockEntry(name=block.name, settings=settings, omitted_secrets=block.secret_names)


def _redactor_for(workspace: Workspace, blocks: Iterable[Block]) -> Redactor:
    """People paste keys into a task, where nothing seals them."""
    secrets: list[str] = []
    for holder in (*blocks, *Credential.objects.filter(workspace=workspace)):
        with suppress(Unreadable):
            secrets += unseal(holder.sealed).values()  # type: ignore[attr-defined]
    return Redactor(secrets)
