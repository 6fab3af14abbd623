from runs.triggers.models import Trigger
from workspaces.models import Credential, Skill


def follow_renaming(row: Credential | Skill, old_name: str, **_: object) -> None:
    if isinstance(row, Credential):
        triggers = Trigger.objects.filter(workspace=row.workspace, github_credential=old_name)
        triggers.update(github_credential=row.name)
