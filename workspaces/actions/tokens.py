from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from workspaces.actions.audit import audit
from workspaces.credentials.sealing import digest, new_token
from workspaces.errors import Invalid
from workspaces.models import ApiToken, Membership, Role


@transaction.atomic
def create_token(
    actor: Membership,
    *,
    name: str,
    expires_at: datetime | None = None,
    block_ids: Sequence[UUID] | None = None,
) -> tuple[ApiToken, str]:
    """Return the row and the token itself, which is not stored and cannot be shown again."""
    if expires_at and expires_at <= timezone.now():
        raise Invalid({"expiresAt": "Choose a time in the future."})
    # A superuser acts in the admin without being a member, but a token would not.
    if not actor.workspace.membership_set.filter(user=actor.user).exists():
        raise Invalid({"workspace": "A token acts as you, so first add yourself as a member."})
    blocks = None if block_ids is None else _names_of_blocks(actor, block_ids)
    secret = new_token("ps")
    token = ApiToken.objects.create(
        workspace=actor.workspace,
        user=actor.user,
        name=name,
        digest=digest(secret),
        expires_at=expires_at,
        block_ids=None if blocks is None else list(blocks),
    )
    audit(actor, "token.created", token, **({"blocks": list(blocks.values())} if blocks else {}))
    return token, secret


@transaction.atomic
def revoke_token(actor: Membership, token: ApiToken) -> None:
    if token.user_id != actor.user_id:
        actor.require(Role.ADMIN)
    audit(actor, "token.revoked", token, user=token.user.email)
    token.delete()


def _names_of_blocks(actor: Membership, ids: Sequence[UUID]) -> dict[UUID, str]:
    if not ids:
        raise Invalid({"blockIds": "Choose at least one block."})
    names = dict(actor.workspace.block_set.filter(pk__in=ids).values_list("pk", "name"))
    if unknown := [one for one in ids if one not in names]:
        raise Invalid({"blockIds": f"There is no block {unknown[0]}."})
    return names
