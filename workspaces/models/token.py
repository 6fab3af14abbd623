from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from workspaces.models.user import User
from workspaces.models.workspace import Owned


class ApiToken(Owned):
    """Acts as its user, in one workspace, with whatever role the user has there now."""

    user = models.ForeignKey(User, on_delete=models.CASCADE)
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, editable=False)
    # Null: not limited. Ids and no relation, so that deleting its last block cannot unlimit it.
    block_ids = ArrayField(models.UUIDField(), null=True, editable=False)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name

    @property
    def email(self) -> str:
        return self.user.email

    @property
    def is_limited(self) -> bool:
        return self.block_ids is not None

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()
