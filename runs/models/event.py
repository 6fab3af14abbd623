from typing import Any

from django.db import models

from runs.models.run import Run


class Event(models.Model):
    """A line of a run's trace. Append-only; `seq` counts from 1 without gaps."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveIntegerField()
    type = models.CharField(max_length=40)
    at = models.DateTimeField()
    data = models.JSONField()

    class Meta:
        ordering = ["seq"]
        # The run page pins the latest plan, and must not read a long trace to find none.
        indexes = [
            models.Index(fields=["run", "seq"], condition=models.Q(type="plan"), name="plan_events")
        ]
        constraints = [models.UniqueConstraint(fields=["run", "seq"], name="one_event_per_seq")]

    def __str__(self) -> str:
        return f"{self.seq} {self.type}"

    def as_json(self) -> dict[str, Any]:
        at = self.at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return {"id": self.seq, "seq": self.seq, "type": self.type, "at": at, "data": self.data}
