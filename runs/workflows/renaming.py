from runs.actions.renaming import rename_in_settings
from runs.workflows.models import StepRun, WorkflowStep
from workspaces.models import Credential, Skill


def follow_renaming(row: Credential | Skill, old_name: str, **_: object) -> None:
    """Keep the steps, and their copies in runs under way, pointing at what was renamed."""
    saved = WorkflowStep.objects.filter(workflow__workspace=row.workspace)
    frozen = StepRun.objects.filter(workflow_run__workspace=row.workspace)
    rename_in_settings(saved, row, old_name)
    rename_in_settings(frozen.filter(workflow_run__finished_at=None), row, old_name)
