"""django-q2's ORM broker, with delays, a queue for each host, and no polling."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import psycopg
from django.conf import settings
from django.db import close_old_connections, transaction
from django.db.models import Min
from django.utils import timezone
from django_q.brokers.orm import ORM
from django_q.models import OrmQ
from django_q.tasks import async_task

from runs.db.channels import connection_parameters, notify

SHARED_QUEUE = "pullsmith"

_CHANNEL = "pullsmith_tasks"
_LONGEST_WAIT = 0.5  # the cluster looks at its stop flag only between two calls of dequeue


def enqueue(function: str, *ids: str, host: str = "", at: datetime | None = None) -> None:
    """Queue a task as part of the current transaction. Pass ids only: arguments are readable."""
    broker = Broker(host or SHARED_QUEUE)
    broker.due_at = at
    async_task(function, *ids, broker=broker)


def caught_up_to(hosts: Iterable[str]) -> datetime:
    """Every task that was due before this, for these hosts or for any, has been handed out."""
    waiting = OrmQ.objects.filter(key__in=[SHARED_QUEUE, *hosts]).aggregate(oldest=Min("lock"))
    return min(filter(None, [waiting["oldest"], timezone.now()]))


class Broker(ORM):  # type: ignore[misc]
    due_at: datetime | None = None
    _listener: psycopg.Connection[Any] | None = None

    def enqueue(self, task: str) -> int:
        due_at = self.due_at or timezone.now()
        row = OrmQ.objects.create(key=self.list_key, payload=task, lock=due_at)
        notify(_CHANNEL, "")
        return int(row.pk)

    def dequeue(self) -> list[tuple[None, str]]:
        """Hand a task out once and forget it.

        django-q2 would redeliver after a fixed time, even while the task still runs. Here each
        run has its own lease, and the periodic repair queues it again if a task was lost.
        """
        close_old_connections()
        listener = self._listen()
        with transaction.atomic():
            queue = OrmQ.objects.filter(key__in=[SHARED_QUEUE, settings.HOST_ID])
            task = queue.select_for_update(skip_locked=True).order_by("lock").first()
            wait = (task.lock - timezone.now()).total_seconds() if task else _LONGEST_WAIT
            if wait <= 0:
                task.delete()
                return [(None, task.payload)]
        try:
            list(listener.notifies(timeout=min(wait, _LONGEST_WAIT), stop_after=1))
        except psycopg.OperationalError:
            listener.close()
        return []

    def delete(self, task_id: None) -> None:
        """Nothing is left to acknowledge."""

    def _listen(self) -> psycopg.Connection[Any]:
        if self._listener is None or self._listener.closed:
            self._listener = psycopg.connect(**connection_parameters())
            self._listener.execute(f"LISTEN {_CHANNEL}")
        return self._listener
