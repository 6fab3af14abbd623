from collections.abc import Mapping
from typing import Any

from django.db import transaction
from pydantic import Field

from workspaces.actions.audit import audit
from workspaces.errors import Conflict
from workspaces.models import KnownHost, Membership, Role
from workspaces.validation import Input, parse


class Acceptance(Input):
    fingerprint: str = Field(max_length=100, description="Of the new key, as you checked it.")


@transaction.atomic
def accept_host_key(actor: Membership, host: KnownHost, data: Mapping[str, Any]) -> None:
    """It takes the fingerprint, because the host may have shown another key in the meantime."""
    actor.require(Role.ADMIN)
    checked = parse(Acceptance, data).fingerprint
    unchanged = KnownHost.objects.filter(pk=host.pk, offered_key=host.offered_key)
    is_offered = host.offered_key and checked == host.offered_fingerprint
    if not is_offered or not unchanged.update(key=host.offered_key, offered_key=""):
        raise Conflict(f"{host} is not waiting to have this key accepted. Look at it again.")
    audit(actor, "host_key.accepted", host, old=host.fingerprint, new=checked)
    host.refresh_from_db()


@transaction.atomic
def forget_host(actor: Membership, host: KnownHost) -> None:
    """Whatever key it shows next is pinned."""
    actor.require(Role.ADMIN)
    audit(actor, "host_key.forgotten", host, old=host.fingerprint)
    host.delete()
