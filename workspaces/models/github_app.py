from django.db import models

from workspaces.models.credential import Credential
from workspaces.models.workspace import Owned
from workspaces.sealing import unseal


class GitHubInstallation(Owned):
    """Where an App is installed. It belongs to the workspace whose private key first opened it."""

    credential = models.ForeignKey(Credential, models.CASCADE, related_name="installations")
    number = models.PositiveBigIntegerField(unique=True)  # GitHub's id
    account = models.CharField(max_length=100)

    class Meta:
        verbose_name = "GitHub installation"

    def __str__(self) -> str:
        return self.account


class InstallationToken(Owned):
    """An App's token for one repository. It is kept for a while after it expires, to redact."""

    credential = models.ForeignKey(Credential, models.CASCADE, related_name="installation_tokens")
    repository = models.CharField(max_length=200)  # owner/name, in lower case
    sealed = models.TextField()
    login = models.CharField(max_length=100)  # of the App's bot
    may_push = models.BooleanField()
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.repository

    @property
    def secret(self) -> str:
        return unseal(self.sealed)["secret"]
