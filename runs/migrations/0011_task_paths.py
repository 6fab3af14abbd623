"""Gives the tasks that version 1 had queued the paths that their functions have now."""

from contextlib import suppress

from django.apps.registry import Apps
from django.core.signing import BadSignature
from django.db import migrations
from django_q.signing import SignedPackage

_MOVED = {
    "runs.engine.health.tick": "runs.engine.periodic.tick",
    "runs.notifications.tasks.deliver": "runs.notifications.tasks.send_next",
    "runs.upkeep.begin": "runs.engine.retention.begin",
}
_CHORE = "runs.upkeep.do"  # the chores have other names now, and are queued again every hour


def move_tasks(apps: Apps, schema_editor: object) -> None:
    for row in apps.get_model("django_q.OrmQ").objects.all():
        with suppress(BadSignature):  # no worker would take such a task either
            task = SignedPackage.loads(row.payload)
            if task["func"] == _CHORE:
                row.delete()
            elif task["func"] in _MOVED:
                row.payload = SignedPackage.dumps(task | {"func": _MOVED[task["func"]]})
                row.save(update_fields=["payload"])


class Migration(migrations.Migration):
    dependencies = [("runs", "0010_mode_choices")]

    operations = [migrations.RunPython(move_tasks)]
