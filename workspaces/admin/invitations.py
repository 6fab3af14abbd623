from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from workspaces.actions.invitations import invite, revoke_invitation
from workspaces.admin.base import WorkspaceAdmin
from workspaces.admin.members import RoleForm, show_link, with_its_link
from workspaces.models import Invitation, Membership


@admin.register(Invitation)
class InvitationAdmin(WorkspaceAdmin):
    icon = "mail"
    list_display = ["email", "role", "workspace", "sent_by", "expires_at"]
    search_fields = ["email"]
    form = RoleForm

    remove = staticmethod(revoke_invitation)

    def create(self, actor: Membership, data: dict[str, Any]) -> Invitation:
        return with_its_link(invite(actor, data))

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> HttpResponse:
        return show_link(self.admin_site, request, obj)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["workspace", "email", "role", *(["sent_by", "expires_at"] if obj else [])]

    def sent_by(self, invitation: Invitation) -> str:
        return invitation.invited_by.email
