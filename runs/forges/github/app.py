"""Acts as a GitHub App: finds its installations, and mints their tokens.

githubkit can do this too, but its cache is shared by the process and keyed by the App's id alone.
A workspace that typed another's id would be handed that workspace's tokens.
"""

import time
from datetime import datetime, timedelta
from typing import Any

import jwt
from django.utils import timezone

from runs.failures import Failure
from runs.forges.base import Refused
from runs.forges.github.transport import Json, Unauthorized, json_of, send
from runs.keys import stored_secret
from workspaces.credentials.sealing import seal
from workspaces.models import Credential, GitHubInstallation, InstallationToken

_LONGEST_USE = timedelta(minutes=10)  # a push may take this long
_REDACTED_FOR = timedelta(hours=1)  # after it has expired


def installation_token(app: Credential, repository: str) -> InstallationToken:
    """A token for this repository alone: the stored one, unless it is about to expire."""
    stored = app.installation_tokens.filter(
        repository=repository.lower(), expires_at__gt=timezone.now() + _LONGEST_USE
    )
    token = stored.order_by("expires_at").last() or _mint(app, repository)
    app.minted_secrets.add(token.sealed)
    return token


def retire_tokens(app: Credential, repository: str) -> None:
    now = timezone.now()
    live = app.installation_tokens.filter(repository=repository.lower(), expires_at__gt=now)
    live.update(expires_at=now)


def ask_as_app(app: Credential, method: str, path: str, **options: Any) -> Any:
    try:
        return json_of(send(_signed_claim(app), method, path, follow=method == "GET", **options))
    except Unauthorized as refusal:
        raise Failure(
            refusal.code,
            f"GitHub does not accept the App {app}. Check its ID and private key, and this "
            f"machine's clock. GitHub said: {refusal.reason}",
        ) from None


def claim_installation(app: Credential, described: Json) -> GitHubInstallation:
    """GitHub describes an installation only to the holder of the App's key, which is the proof."""
    account = described["account"] or {}
    ours = {"workspace_id": app.workspace_id, "credential": app}
    installation, _ = GitHubInstallation.objects.get_or_create(
        number=described["id"], defaults=ours | {"account": account.get("login", "")}
    )
    if installation.workspace_id != app.workspace_id:
        raise Failure(
            "github_installation_taken",
            f"The installation of {app} on {installation} serves another workspace. Create an App "
            "for this one.",
        )
    return installation


def installation_on(app: Credential, repository: str) -> Json:
    try:
        return dict(ask_as_app(app, "GET", f"/repos/{repository}/installation"))
    except Refused as refusal:
        if refusal.http_status != 404:
            raise
    raise Failure(
        "repository_not_found",
        f"{repository} does not exist, or the App {app} is not installed on it. Check the name, "
        "and add the repository to the App's installation.",
    )


def _mint(app: Credential, repository: str) -> InstallationToken:
    described = installation_on(app, repository)
    minted = _request_token(app, claim_installation(app, described), repository)
    app.installation_tokens.filter(expires_at__lt=timezone.now() - _REDACTED_FOR).delete()
    app.mark_used()
    return app.installation_tokens.create(
        workspace_id=app.workspace_id,
        repository=repository.lower(),
        sealed=seal({"secret": minted["token"]}),
        login=f"{described['app_slug']}[bot]",
        may_push=minted.get("permissions", {}).get("contents") == "write",
        expires_at=datetime.fromisoformat(minted["expires_at"]),
    )


def _request_token(app: Credential, installation: GitHubInstallation, repository: str) -> Json:
    path = f"/app/installations/{installation.number}/access_tokens"
    try:
        only = {"repositories": [repository.partition("/")[2]]}
        return dict(ask_as_app(app, "POST", path, json=only))
    except Refused as refusal:
        hint = " If it was renamed, use its present name." if refusal.http_status == 422 else ""
        message = f"GitHub gives the App {app} no token for {repository}.{hint}"
        raise Failure("github_forbidden", f"{message} GitHub said: {refusal.reason}") from None


def _signed_claim(app: Credential) -> str:
    # GitHub allows ten minutes. One at each end is left for clocks that disagree.
    now = int(time.time())
    claims = {"iss": app.app_id, "iat": now - 60, "exp": now + 9 * 60}
    return jwt.encode(claims, stored_secret(app), algorithm="RS256")
