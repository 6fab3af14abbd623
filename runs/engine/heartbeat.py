"""What the supervisor needs in order to know that a host's workers work. It imports no step."""

import math

from django.conf import settings
from django.utils import timezone

from runs.db.queue import enqueue
from runs.models import Heartbeat


def request_tick() -> None:
    enqueue("runs.engine.periodic.tick", host=settings.HOST_ID)


def worker_silence() -> float:
    """The seconds since a worker of this host last got anything done."""
    beat = Heartbeat.objects.filter(host=settings.HOST_ID, role=Heartbeat.Role.WORKER).first()
    return (timezone.now() - beat.seen_at).total_seconds() if beat else math.inf
