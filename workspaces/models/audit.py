from django.db import models

from workspaces.models.workspace import Owned


class AuditEntry(Owned):
    """Names are copied in as text, so that an entry outlives its actor and its target."""

    actor = models.CharField(max_length=254)
    action = models.CharField(max_length=60)
    target = models.CharField(max_length=400)
    detail = models.JSONField(default=dict, blank=True)

    class Meta:
        verbose_name_plural = "audit entries"
        indexes = [models.Index(fields=["workspace", "-created_at"])]

    def __str__(self) -> str:
        return f"{self.action} {self.target}"

    def list_details(self) -> list[str]:
        return [
            f"{name}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
            for name, value in self.detail.items()
        ]
