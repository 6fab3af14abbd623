from datetime import date, datetime
from typing import Any
from uuid import UUID

from ninja import Router

from workspaces.api.auth import ADMIN, Caller, Slug
from workspaces.api.paging import Limit, Page, page_of
from workspaces.audit_search import search_audit
from workspaces.validation import Record

router = Router(tags=["Audit"], by_alias=True)


class AuditView(Record):
    id: UUID
    created_at: datetime
    actor: str
    action: str
    target: str
    detail: dict[str, Any]


@router.get("/audit", auth=ADMIN, response=Page[AuditView])
def list_audit_entries(
    request: Caller,
    slug: Slug,
    actor: str = "",
    action: str = "",
    target: str = "",
    since: date | None = None,
    until: date | None = None,
    cursor: str = "",
    limit: Limit = 50,
) -> object:
    """Who changed what. `action` is whole or a subject, such as `member`; `target` is any part."""
    wanted = {"actor": actor, "action": action, "target": target, "since": since, "until": until}
    return page_of(search_audit(request.auth.workspace, wanted), AuditView.of, cursor, limit)
