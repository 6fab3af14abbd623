"""The secrets with which a run acts. They are unsealed at the moment of use and go no further."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from pullsmith_wire.protocol import SshLogin
from pullsmith_wire.ssh_address import parse_target
from runs.failures import Failure
from runs.models import Run
from runs.models.settings import Settings
from runs.variables.hiding import Hidden
from workspaces.credentials.sealing import Unreadable, unseal
from workspaces.models import Credential
from workspaces.redaction import Redactor

CREDENTIAL_FIELDS = ("model_credential", "github_credential", "search_credential", "ssh_credential")


@dataclass(frozen=True)
class Key:
    secret: str = field(repr=False)
    base_url: str = ""  # blank: the provider's own


def model_key(run: Run) -> Key:
    provider = run.model_spec.provider
    if run.uses_hosted_key and provider in settings.HOSTED_KEYS:
        return Key(settings.HOSTED_KEYS[provider], settings.HOSTED_BASE_URLS.get(provider, ""))
    return _key(run, "apiKey", run.model_credential, provider)


def github_token(run: Run) -> str:
    """For a run with no stored credential: the token that was typed into it."""
    return _key(run, "githubToken", None, "github").secret


def stored_secret(credential: Credential) -> str:
    return _unsealed(credential.sealed).get("secret", "")


def webhook_secrets(slug: str) -> dict[str, Credential]:
    """What may sign GitHub's deliveries to a workspace, each with the credential that holds it."""
    fields = {
        Credential.Kind.WEBHOOK.value: "secret",
        Credential.Kind.GITHUB.value: "webhookSecret",
    }
    found = {}
    for credential in Credential.objects.filter(workspace__slug=slug, kind__in=fields):
        with suppress(Unreadable):
            if secret := credential.reveal().get(fields[credential.kind]):
                found[secret] = credential
    return found


def search_key(run: Run) -> Key:
    return _key(run, "searchApiKey", run.search_credential, run.settings.search_provider)


def ssh_login(run: Run) -> SshLogin:
    credential, wanted = run.ssh_credential, run.settings
    if credential is None:
        typed = _unsealed(run.sealed)
        uses_key = wanted.auth_method == "private_key" or "password" not in typed
        return _login(typed, "privateKey" if uses_key else "password", is_key=uses_key)
    target = parse_target(credential.base_url)
    if (target.host, target.port or 22) != (wanted.host, wanted.port):
        raise _removed("SSH")
    return stored_login(credential)


def stored_login(credential: Credential) -> SshLogin:
    stored = _unsealed(credential.sealed)
    return _login(stored, "secret", is_key="PRIVATE KEY" in stored["secret"])


def settings_of(run: Run) -> Settings:
    """The run's settings, with the real values of those that are shown redacted."""
    try:
        hidden = Hidden.unsealed(run.hidden_sealed)
    except Unreadable as error:
        raise Failure(error.code, error.message) from None
    return Settings.model_validate(hidden.reveal(run.settings.model_dump()))


def with_secrets(job: dict[str, Any], run: Run) -> dict[str, Any]:
    """A stored job as its runner gets it: with the variables, and the commands unredacted."""
    real = settings_of(run)
    commands = {"setup": real.setup_command, "verify": real.verify_command}
    parts = {name: job[name] | {"command": text} for name, text in commands.items() if name in job}
    return job | parts | {"env": real.env}


def signing_key(run: Run) -> str | None:
    return run.github_credential.reveal().get("signingKey") if run.github_credential else None


def credentials_of(run: Run) -> list[Credential]:
    return [credential for name in CREDENTIAL_FIELDS if (credential := getattr(run, name))]


def load_secrets(run: Run) -> None:
    """Make the queries of `redactor_for` now, so that async code can call it."""
    _ = run.tool_credentials, run.github_credential and run.github_credential.minted_secrets


def redactor_for(run: Run) -> Redactor:
    secrets = list(settings.HOSTED_KEYS.values())
    credentials = (*credentials_of(run), *run.tool_credentials)
    minted = run.github_credential.minted_secrets if run.github_credential else ()
    for sealed in (run.sealed, *minted, *(credential.sealed for credential in credentials)):
        # What cannot be read was not used either, and the run must still be able to say so.
        with suppress(Unreadable):
            secrets += unseal(sealed).values()
    return Redactor(secrets, Hidden.if_readable(run.hidden_sealed).secrets)


def _key(run: Run, setting: str, credential: Credential | None, provider: str) -> Key:
    if typed := _unsealed(run.sealed).get(setting):
        return Key(typed)
    if credential and credential.provider == provider:
        return Key(_unsealed(credential.sealed)["secret"], credential.base_url)
    raise _removed(provider)


def _login(secrets: dict[str, str], name: str, *, is_key: bool) -> SshLogin:
    if not (secret := secrets.get(name)):
        raise _removed("SSH")
    password, key = ("", secret) if is_key else (secret, "")
    return SshLogin(password=password, private_key=key, passphrase=secrets.get("passphrase", ""))


def _unsealed(sealed: str) -> dict[str, str]:
    try:
        return unseal(sealed)
    except Unreadable as error:
        raise Failure(error.code, error.message) from None


def _removed(provider: str) -> Failure:
    return Failure(
        "credential_removed",
        f"The run's {provider} key was removed while it ran. Add one and start it again.",
    )
