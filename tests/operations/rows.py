from datetime import timedelta

from django.utils import timezone

from runs.models import Heartbeat, Run
from runs.models.host import Host
from runs.models.settings import Settings


def ago(**span):
    return timezone.now() - timedelta(**span)


def add_run(workspace, **fields):
    settings = Settings(task="Improve the shop.", owner="acme", repo="shop")
    defaults = {"mode": "create_pr", "phase": "clone", "title": "A run", "settings": settings}
    return Run.objects.create(workspace=workspace, **defaults | fields)


def add_host(name, *, is_alive=True, **fields):
    seen = timezone.now() + timedelta(hours=1) if is_alive else ago(hours=1)
    Heartbeat.objects.create(host=name, role="worker", up_since=ago(hours=2), seen_at=seen)
    return Host.objects.create(pk=name, name=name, joined_at=ago(hours=2), **fields)
