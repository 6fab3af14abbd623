"""Keeps blocks, workflows and triggers pointing at a credential or a skill that is renamed."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from runs.models import Block, Trigger
from runs.models.setting_types import split_names
from runs.models.workflow import StepRun, WorkflowStep
from workspaces.actions.audit import audit
from workspaces.models import Credential, Membership, Skill, Workspace
from workspaces.tool_names import after_renaming

Rename = Callable[[str], str]

_LISTS = ("skills", "tools", "requireApproval")


def follow_renaming(actor: Membership, row: Credential | Skill, old_name: str, **_: object) -> None:
    for holder in _holders_of_settings(row.workspace):
        if changes := _changes(holder.settings, row, old_name):
            holder.settings |= changes
            holder.save(update_fields=["settings"])
            if isinstance(holder, Block):
                audit(actor, "block.changed", holder)
    if isinstance(row, Credential):
        triggers = Trigger.objects.filter(workspace=row.workspace, github_credential=old_name)
        triggers.update(github_credential=row.name)


def _holders_of_settings(workspace: Workspace) -> Iterator[Block | WorkflowStep | StepRun]:
    for rows in (
        Block.objects.filter(workspace=workspace),
        WorkflowStep.objects.filter(workflow__workspace=workspace),
        StepRun.objects.filter(workflow_run__workspace=workspace, workflow_run__finished_at=None),
    ):
        yield from rows.select_for_update(no_key=True, of=["self"]).order_by("pk")


def _changes(settings: dict[str, Any], row: Credential | Skill, old_name: str) -> dict[str, Any]:
    def rename(name: str) -> str:
        return row.name if name == old_name else name

    if isinstance(row, Skill):
        return _renamed(settings, "skills", rename)
    if row.kind != Credential.Kind.TOOL:
        return _renamed(settings, f"{row.kind}Credential", rename)
    of_tool = partial(after_renaming, old=old_name, new=row.name)
    return _renamed(settings, "tools", of_tool) | _renamed(settings, "requireApproval", of_tool)


def _renamed(settings: dict[str, Any], setting: str, rename: Rename) -> dict[str, Any]:
    """A step's overrides are stored as they were typed, so a list may be text with commas."""
    value = settings.get(setting) or ""
    names = [str(name).strip() for name in (split_names(value) if setting in _LISTS else [value])]
    if (new := list(map(rename, names))) == names:
        return {}
    return {setting: new if isinstance(value, list) else ", ".join(new)}
