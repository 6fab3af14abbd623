from django.db import models
from django.utils import timezone

from workspaces.models.user import User
from workspaces.models.workspace import Owned, Role


class Invitation(Owned):
    """It has two links, because only the one that went by mail proves who owns the address."""

    email = models.EmailField()
    role = models.CharField(max_length=10, choices=Role, default=Role.MEMBER)
    invited_by = models.ForeignKey(User, on_delete=models.CASCADE, editable=False)
    expires_at = models.DateTimeField(editable=False)
    copied_digest = models.CharField(max_length=64, unique=True, editable=False)
    mailed_digest = models.CharField(max_length=64, unique=True, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "email"], name="one_invitation_each")
        ]

    def __str__(self) -> str:
        return self.email

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()
