import sys
from collections.abc import Iterable
from contextlib import suppress

from runs.models import Block, Workflow
from runs.workflows.definition import terms_of
from runs.workflows.transfer.bundle import (
    FORMAT,
    VERSION,
    BlockEntry,
    Bundle,
    StepEntry,
    WorkflowEntry,
)
from workspaces.models import Credential, Workspace
from workspaces.redaction import Redactor
from workspaces.sealing import Unreadable, unseal


def export_all(workspace: Workspace) -> Bundle:
    blocks = Block.objects.filter(workspace=workspace)
    return export(workspace, blocks, Workflow.objects.filter(workspace=workspace))


def export(workspace: Workspace, blocks: Iterable[Block], workflows: Iterable[Workflow]) -> Bundle:
    """A workflow brings its blocks along. The order is by name, so that two exports diff well."""
    workflows = sorted(set(workflows), key=str)
    used = Block.objects.filter(workflow_steps__workflow__in=workflows)
    blocks = sorted({*blocks, *used}, key=str)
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
    """People paste keys into a task or into `env`, where nothing seals them."""
    secrets: list[str] = []
    for holder in (*blocks, *Credential.objects.filter(workspace=workspace)):
        with suppress(Unreadable):
            secrets += unseal(holder.sealed).values()  # type: ignore[attr-defined]
    return Redactor(secrets)
