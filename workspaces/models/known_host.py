import base64
import hashlib

from django.db import models

from workspaces.models.workspace import Owned


class KnownHost(Owned):
    """An SSH host's key, pinned at first use."""

    host = models.CharField(max_length=255)
    port = models.PositiveIntegerField()
    key = models.TextField()
    # Another key that it has shown since. It is refused until an admin accepts it.
    offered_key = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "host", "port"], name="one_key_per_host")
        ]

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def fingerprint(self) -> str:
        return _fingerprint(self.key)

    @property
    def offered_fingerprint(self) -> str | None:
        return _fingerprint(self.offered_key) if self.offered_key else None


def _fingerprint(key: str) -> str:
    """As `ssh-keygen -l` prints it."""
    digest = hashlib.sha256(base64.b64decode(key.split()[1])).digest()
    return f"SHA256:{base64.b64encode(digest).decode().rstrip('=')}"
