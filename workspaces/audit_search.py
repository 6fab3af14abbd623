from collections.abc import Mapping
from datetime import date

from django.db.models import Q, QuerySet

from workspaces.models import AuditEntry, Workspace
from workspaces.validation import Input, parse


class AuditFilter(Input):
    actor: str = ""
    action: str = ""
    target: str = ""
    since: date | None = None
    until: date | None = None


def search_audit(workspace: Workspace, given: Mapping[str, object]) -> QuerySet[AuditEntry]:
    """An action is whole, as `member.removed`, or a subject, as `member`. Days are in UTC."""
    wanted = parse(AuditFilter, {name: value for name, value in given.items() if value})
    lookups = {
        "actor__iexact": wanted.actor,
        "target__icontains": wanted.target,
        "created_at__date__gte": wanted.since,
        "created_at__date__lte": wanted.until,
    }
    entries = workspace.auditentry_set.filter(**{k: v for k, v in lookups.items() if v})
    if wanted.action:
        return entries.filter(Q(action=wanted.action) | Q(action__startswith=f"{wanted.action}."))
    return entries
