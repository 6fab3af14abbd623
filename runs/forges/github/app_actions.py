from itertools import count

from runs.failures import Failure
from runs.forges.github.manifest import collect_app, installation_page
from workspaces.credentials.actions import create_credential
from workspaces.errors import Conflict
from workspaces.models import Credential, Membership, Role


def store_created_app(actor: Membership, code: str) -> tuple[Credential, str]:
    """Finish the manifest flow. Returns the credential, and where to install its App."""
    actor.require(Role.ADMIN)
    try:
        app = collect_app(code)
    except Failure as failure:
        raise Conflict(
            f"GitHub did not hand over the App. {failure.message.rstrip('.')}. If the App exists "
            "there, generate a private key for it and add it by hand."
        ) from None
    fields = {
        "name": _free_name(actor, app["slug"]),
        "kind": "github",
        "provider": "github",
        "appId": app["id"],
        "secret": app["pem"],
        "webhookSecret": app["webhook_secret"],
    }
    return create_credential(actor, fields), installation_page(app)


def _free_name(actor: Membership, wanted: str) -> str:
    """A refusal for a taken name would lose the key, which GitHub shows once."""
    taken = set(Credential.objects.filter(workspace=actor.workspace).values_list("name", flat=True))
    names = (f"{wanted} {number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if name not in taken)
