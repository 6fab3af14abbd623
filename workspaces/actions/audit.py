from typing import Any

from workspaces.models import AuditEntry, Membership


def audit(actor: Membership, action: str, target: object, **detail: Any) -> None:
    """Call this in the transaction that makes the change, and never with a secret."""
    AuditEntry.objects.create(
        workspace=actor.workspace,
        actor=actor.user.email,
        action=action,
        target=str(target),
        detail=detail,
    )
