from django.db import models

from runs.models.run import Run
from workspaces.models import Owned


class Attachment(Owned):
    """An image that a run's trace shows."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="attachments")
    file = models.FileField(upload_to="attachments")
    content_type = models.CharField(max_length=40)

    def __str__(self) -> str:
        return f"attachment {self.pk}"
