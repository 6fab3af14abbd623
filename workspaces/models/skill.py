from django.db import models

from workspaces.models.workspace import Owned


class Skill(Owned):
    """Reusable instructions. A block names the ones that its agent is to get."""

    name = models.CharField(max_length=100)
    description = models.TextField(blank=True)
    content = models.TextField()
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "name"], name="one_skill_per_name")
        ]

    def __str__(self) -> str:
        return self.name
