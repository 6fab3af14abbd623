from django.apps import AppConfig

from runs.engine import registry
from workspaces.actions.renaming import renamed


class TriggersConfig(AppConfig):
    name = "runs.triggers"

    def ready(self) -> None:
        from runs.triggers.renaming import follow_renaming

        renamed.connect(follow_renaming)
        registry.DUTIES.append("runs.triggers.tasks.tick")
        registry.CHORES["trigger logs"] = "runs.triggers.log.remove_old"
