from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from workspaces.actions.invitations import invite, revoke_invitation
from workspaces.admin.base import WorkspaceAdmin
from workspaces.admin.members import RoleForm
from workspaces.models import Invitation, Membership


@admin.register(Invitation)
class InvitationAdmin(WorkspaceAdmin):
    icon = "mail"
    list_display = ["email", "role", "workspace", "sent_by", "expires_at"]
    search_fields = ["email"]
    form = RoleForm

    remove = staticmethod(revoke_invitation)

    def create(self, actor: Membership, data: dict[str, Any]) -> Invitation:
        sent = invite(actor, data)
        sent.invitation.sent = sent  # type: ignore[attr-defined]  # in memory, for `response_add`
        return sent.invitation

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> HttpResponse:
        """A page, not a redirect with a message, which would store the link in a cookie."""
        context = self.admin_site.each_context(request)
        context |= {"title": "New invitation", "opts": self.opts, "sent": obj.sent}
        return TemplateResponse(request, "admin/new_invitation.html", context)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["workspace", "email", "role", *(["sent_by", "expires_at"] if obj else [])]

    def sent_by(self, invitation: Invitation) -> str:
        return invitation.invited_by.email
