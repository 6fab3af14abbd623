from django.apps import AppConfig

from runs.engine import registry
from workspaces.actions.renaming import renamed


class WorkflowsConfig(AppConfig):
    name = "runs.workflows"

    def ready(self) -> None:
        from runs.workflows.renaming import follow_renaming

        renamed.connect(follow_renaming)
        registry.DUTIES.append("runs.workflows.tasks.tick")
