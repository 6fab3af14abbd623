"""Hands models over from `runs` to apps of their own. Their tables stay as they are."""

from typing import Any

from django.db import migrations
from django.db.migrations.state import ProjectState

MOVED = {
    "workflows": ["workflow", "workflowstep", "workflowrun", "steprun", "stepitem"],
    "triggers": ["trigger", "firing"],
    "notifications": ["notifier", "notification", "mail"],
}
_NEW_LABELS = {f"runs.{name}": f"{app}.{name}" for app, names in MOVED.items() for name in names}


class AdoptModels(migrations.SeparateDatabaseAndState):
    """Declares the app's models just as the migrations of `runs` have left them."""

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        for name in MOVED[app_label]:
            old = state.models["runs", name].clone()
            fields = [(column, _repointed(field)) for column, field in old.fields.items()]
            options = old.options | {"db_table": f"runs_{name}"}
            migrations.CreateModel(old.name, fields, options).state_forwards(app_label, state)


def _repointed(field: Any) -> Any:
    _, _, args, options = field.deconstruct()
    if options.get("to") in _NEW_LABELS:
        options["to"] = _NEW_LABELS[options["to"]]
    return type(field)(*args, **options)
